"""`corpick init`. Compares what a run would read from the new project with the expected pairs."""

import gzip
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from corpick.cli.commands import init
from corpick.cli.main import build_parsers, main
from corpick.export.guard import validate_output_files
from corpick.io.reading import read_pairs
from corpick.pipeline.executor.inputs import Inputs
from corpick.settings import load_project
from reading import collect_rows

WORDS = {
    "the": "die", "house": "Häuser", "weather": "Wetter", "should": "sollte", "never": "niemals",
    "with": "mit", "children": "Kinder", "beautiful": "schön", "because": "weil", "and": "und",
    "through": "durch", "everything": "alles", "would": "würde", "between": "zwischen",
    "yesterday": "gestern", "thought": "dachte", "kitchen": "Küche", "which": "welche",
    "already": "bereits", "answer": "Antwort", "without": "ohne", "street": "Straße",
}  # fmt: skip
LANGUAGES = ["--source", "en", "--target", "de"]


def generate_pairs(seed, count=20):
    rng = random.Random(seed)
    sentences = (rng.sample(sorted(WORDS), 7) for _ in range(count))
    return [(" ".join(words), " ".join(map(WORDS.get, words))) for words in sentences]


def swap_sides(rows):
    return [row[::-1] for row in rows]


def format_tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def format_tmx(rows, target="de"):
    unit = "<tu><tuv xml:lang='en'><seg>{}</seg></tuv><tuv xml:lang='{}'><seg>{}</seg></tuv></tu>\n"
    return (
        f"<tmx><body>\n{''.join(unit.format(row[0], target, row[1]) for row in rows)}</body></tmx>"
    )


def format_side(rows, index):
    return format_tsv(row[index : index + 1] for row in rows)


def write_files(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())


def write_zip(name, members):
    with zipfile.ZipFile(name, "w") as archive:
        for member, text in members.items():
            archive.writestr(member, text)


MEMORY, PAIRS_A, PAIRS_B, PAIRS_C = (
    generate_pairs(0, 300),
    generate_pairs(1),
    generate_pairs(2),
    generate_pairs(3),
)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files({"memory.tmx": format_tmx(MEMORY), "corpora/a.tsv": format_tsv(PAIRS_A)})


@pytest.fixture
def run_init(capsys):
    def run_command(*argv, code=0):
        assert main(["init", *map(str, argv), *LANGUAGES]) == code
        captured = capsys.readouterr()
        return captured.err if code else captured.out

    return run_command


def load_inputs(file="project.toml", *overrides):
    return Inputs(load_project(Path(file), overrides))


def read_pool(inputs=None):
    inputs = inputs or load_inputs()
    rows = (collect_rows(read_pairs(file, inputs.project.languages)) for file in inputs.pool)
    return sorted(row[1:3] for file_rows in rows for row in file_rows if not row[3])


def read_memory(inputs=None):
    domain = (inputs or load_inputs()).domain
    rows = domain.train.to_pylist() + domain.set_aside.to_pylist()
    return sorted((row["source"], row["target"]) for row in rows)


def read_project_file():
    return tomllib.loads(Path("project.toml").read_text())


def parse_next_commands(stdout):
    """Return the commands suggested in `stdout`. Raises SystemExit if one does not parse."""
    commands = [shlex.split(line) for line in re.findall(r"(?m)^    corpick (.*)", stdout)]
    return [build_parsers()[0].parse_args(argv) and argv for argv in commands]


def test_init_creates_a_project_from_a_memory_and_a_directory(run_init):
    write_files({"corpora/b.tsv": format_tsv(PAIRS_B) + "no translation\t\n"})
    stdout = run_init("memory.tmx", "corpora/")
    assert (
        read_project_file()["pool"]["paths"] == ["corpora"]
        and read_project_file()["store"] == "store"
    )
    assert read_pool() == sorted(PAIRS_A + PAIRS_B) and read_memory() == sorted(MEMORY)
    assert "memory.tmx: TMX, 300 pairs" in stdout
    assert "corpora/b.tsv: TSV, 20 pairs, rejected: 1 empty_side" in stdout
    assert (
        f"sets {len(load_inputs().domain.dev[0])} pairs aside" in stdout and "large gain" in stdout
    )
    assert list(map(" ".join, parse_next_commands(stdout))) == [
        "run project.toml",
        "export project.toml --format chat --output train.jsonl --with-domain",
    ]


def test_init_does_not_import_spark():
    program = "from corpick.cli.main import *; assert not main() and 'pyspark' not in sys.modules"
    argv = [sys.executable, "-c", program, "init", "memory.tmx", "corpora", *LANGUAGES]
    subprocess.run(argv, check=True, capture_output=True)


@pytest.mark.parametrize("kind", ["file", "link", "race"])
def test_an_existing_output_is_not_overwritten(run_init, monkeypatch, kind):
    output, propose_project = Path("project.toml"), init.propose_project
    if kind == "race":
        monkeypatch.setattr(
            init, "propose_project", lambda *args: output.write_text("x") and propose_project(*args)
        )
    else:
        output.write_text("x") if kind == "file" else output.symlink_to("elsewhere")
    assert "exists already" in run_init("memory.tmx", "corpora", code=2)
    assert not Path("elsewhere").exists() if kind == "link" else output.read_text() == "x"


@pytest.mark.parametrize("output", ["project.toml", "new/it's [here]/p.toml", "link/p.toml"])
def test_special_characters_in_file_names_are_escaped(run_init, output):
    names = ["a \"b\" 'c'", "[1]*?", "back\\slash\\u0041", "größe😀", "~", 'x\nstore = "y"\x7f\x1b']
    Path("deep/er").mkdir(parents=True)
    Path("link").symlink_to("deep/er")
    for seed, name in enumerate(names):
        write_files(
            {f"{name}/{name}.tsv": format_tsv(generate_pairs(seed)), f"{name}/{name}.pdf": "%PDF-1"}
        )
    write_files(
        {
            os.fsdecode(b"~/latin\xe9.tsv"): format_tsv(PAIRS_C),
            f"{names[-1]}.tmx": format_tmx(MEMORY),
        }
    )
    stdout = run_init(f"{names[-1]}.tmx", *names, "--output", output)
    inputs = load_inputs(output)
    assert read_pool(inputs) == sorted(
        row for seed in range(len(names)) for row in generate_pairs(seed)
    )
    assert read_memory(inputs) == sorted(MEMORY) and inputs.project.store.name.endswith("store")
    assert "\x1b" not in stdout and "must be UTF-8" in stdout
    assert parse_next_commands(stdout)[0] == ["run", output]


def test_pool_entries_exclude_the_memory_and_the_outputs(run_init):
    write_files(
        {
            "b.jsonl": "".join(
                json.dumps({"en": source, "de": target}) + "\n" for source, target in PAIRS_B
            )
        }
    )
    write_files(
        {
            "c.tsv": format_tsv(PAIRS_C),
            "store/manifest/0000000001.json": "{}",
            "store/old.tsv": format_tsv(PAIRS_A),
        }
    )
    export_path = Path(parse_next_commands(run_init("memory.tmx", "."))[1][5])
    project = load_inputs().project
    validate_output_files([export_path], project, Path("project.toml"))
    assert project.store.name == "store-2"
    write_files(
        {
            export_path: "{}",
            "store-2/summary.json": "{}",
            "later.tsv": format_tsv(generate_pairs(4)),
        }
    )
    assert read_pool() == sorted(PAIRS_A + PAIRS_B + PAIRS_C + generate_pairs(4))


def test_invalid_files_are_skipped_and_reported(run_init):
    invalid_files = {
        "cut.tsv.gz": gzip.compress(format_tsv(PAIRS_B).encode())[:-20],
        "cut.zip": "PK",
        "a.sdltm": "",
    }
    invalid_files |= {
        "french.tmx": format_tmx(PAIRS_B, "fr"),
        "short.en": format_side(PAIRS_B, 0),
        "short.de": "eins\n",
    }
    invalid_files |= {"twice.en": "a", "twice.en.gz": gzip.compress(b"a"), "twice.de": "b"}
    write_files({f"corpora/{name}": data for name, data in invalid_files.items()})
    write_files({"corpora/c.en": format_side(PAIRS_C, 0), "corpora/c.de": format_side(PAIRS_C, 1)})
    os.mkfifo("corpora/pipe.tsv")
    Path("corpora/gone.tsv").symlink_to("nowhere")
    stdout = run_init("memory.tmx", "corpora").partition("Left out")[2]
    assert read_pool() == sorted(PAIRS_A + PAIRS_C)
    for name in [*invalid_files, "pipe.tsv", "gone.tsv"]:
        assert name in stdout and name in Path("project.toml").read_text()


def test_a_long_file_in_other_languages_and_a_symlink_loop_are_skipped(run_init):
    write_files({"corpora/french.tmx": format_tmx(PAIRS_B * 1_000, "fr")})
    write_files({f"corpora/{index}.tsv": format_tsv(PAIRS_B) for index in range(12)})
    Path("corpora/loop").symlink_to("loop")
    assert "french.tmx: none of its first" in run_init("memory.tmx", "corpora")
    assert read_pool() == sorted(PAIRS_A + 12 * PAIRS_B)


def test_archives_with_invalid_or_mixed_members_are_skipped(run_init):
    write_zip(
        "corpora/good.zip",
        {"b.tmx": format_tmx(PAIRS_B), "french.tmx": format_tmx(PAIRS_C, "fr"), "b.pdf": "%PDF-1"},
    )
    write_zip("corpora/bad.zip", {"c.tsv": format_tsv(PAIRS_C), "cut.tmx": "<tmx><body>"})
    write_zip(
        "corpora/mixed.zip",
        {"c.tsv": format_tsv(PAIRS_C), "d.tsv": format_tsv(swap_sides(PAIRS_C))},
    )
    stdout = run_init("memory.tmx", "corpora").partition("Left out")[2]
    assert read_pool() == sorted(PAIRS_A + PAIRS_B)
    assert all(name in stdout for name in ("french.tmx", "b.pdf", "bad.zip/cut.tmx", "mixed.zip"))


@pytest.mark.parametrize("swapped_count", [0, 6])
def test_column_order_follows_the_majority(run_init, swapped_count):
    write_files(
        {
            f"corpora/swapped{index}.tsv": format_tsv(swap_sides(PAIRS_B))
            for index in range(swapped_count)
        }
    )
    write_files(
        {"corpora/b.tsv": format_tsv(swap_sides(PAIRS_B)), "corpora/c.src": format_side(PAIRS_C, 0)}
    )
    write_files(
        {
            "corpora/c.tgt": format_side(PAIRS_C, 1),
            "corpora/d.src": format_side(PAIRS_A, 1),
            "corpora/d.tgt": format_side(PAIRS_A, 0),
        }
    )
    write_files(
        {"corpora/ids.tsv": format_tsv((str(index), *row) for index, row in enumerate(PAIRS_C))}
    )
    write_files({"corpora/mislabelled.tmx": format_tmx(swap_sides(PAIRS_A))})
    run_init("memory.tmx", "corpora")
    assert read_project_file()["column_order"] == (["de", "en"] if swapped_count else ["en", "de"])
    assert read_pool() == sorted(3 * PAIRS_A + (1 + swapped_count) * PAIRS_B + 2 * PAIRS_C)


def test_swapping_source_and_target_reverses_every_corpus(run_init):
    write_files(
        {
            "m.tsv": format_tsv(swap_sides(MEMORY)),
            "corpora/a.tsv": format_tsv(swap_sides(PAIRS_A)),
            "b.tmx": format_tmx(PAIRS_B),
        }
    )
    write_files({"c.en": format_side(PAIRS_C, 0), "c.de": format_side(PAIRS_C, 1)})
    run_init("m.tsv", "corpora", "b.tmx", "c.de", "c.en")
    assert "columns =" not in Path("project.toml").read_text()
    assert (read_pool(), read_memory()) == (sorted(PAIRS_A + PAIRS_B + PAIRS_C), sorted(MEMORY))
    swapped_inputs = load_inputs("project.toml", "source=de", "target=en")
    assert (read_pool(swapped_inputs), read_memory(swapped_inputs)) == (
        sorted(swap_sides(PAIRS_A + PAIRS_B + PAIRS_C)),
        sorted(swap_sides(MEMORY)),
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
def test_a_file_that_is_not_utf8_is_skipped_with_an_encoding_hint(run_init, encoding):
    write_files({"corpora/b.tsv": format_tsv(PAIRS_B).encode(encoding)})
    errors = run_init("memory.tmx", "corpora").partition("Left out")[2]
    assert "b.tsv" in errors and "`encoding`" in errors
    assert read_pool() == sorted(PAIRS_A)
    assert "`encoding`" in run_init("corpora/b.tsv", "corpora", "--output", "other.toml", code=2)


def test_columns_are_found_by_their_languages(run_init):
    write_files(
        {
            "b.tsv": format_tsv(
                (f"Ceci est une phrase française, la {index}e", target, source)
                for index, (source, target) in enumerate(PAIRS_B)
            )
        }
    )
    pq.write_table(
        pa.Table.from_pylist([{"n": 1, "q": target, "a": source} for source, target in PAIRS_C]),
        "c.parquet",
    )
    write_files({"unclear.tsv": format_tsv((source, target, target) for source, target in PAIRS_A)})
    stdout = run_init("memory.tmx", "b.tsv", "c.parquet", "unclear.tsv")
    assert read_pool() == sorted(PAIRS_B + PAIRS_C)
    assert stdout.count("needs columns = [3, 2]") == 2 and "unclear.tsv:1" in stdout


FRENCH = "Ceci est une phrase française, et pas une autre"


def test_a_corpus_in_another_language_is_skipped(run_init):
    french_pairs = [(source, FRENCH) for source, _ in PAIRS_B]
    write_files(
        {
            "corpora/b.tsv": format_tsv(french_pairs),
            "corpora/c.tsv": format_tsv(swap_sides(french_pairs)),
        }
    )
    stdout = run_init("memory.tmx", "corpora").partition("Left out")[2]
    assert read_pool() == sorted(PAIRS_A) and stdout.count("one side reads as fr") == 2


def test_a_corpus_detected_as_the_same_languages_as_the_memory_is_kept(run_init):
    write_files({"m.tsv": format_tsv((source, f"{FRENCH} {source[:9]}") for source, _ in PAIRS_B)})
    write_files({"b.tsv": format_tsv((source, FRENCH) for source, _ in PAIRS_C)})
    assert "WARNING: its sides read as en and fr" in run_init("m.tsv", "b.tsv")
    assert read_project_file()["pool"]["paths"] == ["b.tsv"]


@pytest.mark.parametrize("name", ["big.tsv", "big.tsv.gz", "big.parquet"])
def test_pair_count_of_a_large_file_is_estimated_from_a_sample(run_init, name):
    rows = generate_pairs(5, 2_000) * 100
    if name.endswith("parquet"):
        pq.write_table(pa.table(list(zip(*rows, strict=True)), ["en", "de"]), name)
    else:
        data = format_tsv(rows).encode()
        write_files(
            {name: gzip.compress(data, 1)[:-9] if name.endswith("gz") else data}
        )  # truncated
    match = re.search(r"about ([\d,]+) pairs \(going by the first", run_init("memory.tmx", name))
    assert int(match[1].replace(",", "")) == pytest.approx(len(rows), rel=0.1)


def test_the_report_on_hundreds_of_files_is_truncated(run_init):
    write_files(
        {
            f"corpora/{index}.tsv": format_tsv(swap_sides(PAIRS_B) if index == 199 else PAIRS_B)
            for index in range(200)
        }
    )
    write_files({f"corpora/{index}.pdf": "" for index in range(100)})
    stdout = run_init("memory.tmx", "corpora")
    assert stdout.count("\n") < 55 and "199.tsv" in stdout
    assert "4,020 pairs in 201 corpora" in stdout and len(read_project_file()["pool"]["paths"]) == 2


@pytest.mark.parametrize("memory_paths", [["m.en"], ["m.de"], ["m.de", "m.en"], ["m.*"], ["both"]])
def test_the_memory_can_be_two_files_or_a_directory(run_init, memory_paths):
    write_files(
        {"m.en": format_side(MEMORY, 0), "m.de": format_side(MEMORY, 1), "both/notes.pdf": ""}
    )
    write_files({"both/1.tmx": format_tmx(MEMORY[:100]), "both/2.tmx": format_tmx(MEMORY[100:])})
    run_init(*memory_paths, "corpora")
    assert (read_memory(), read_pool()) == (sorted(MEMORY), sorted(PAIRS_A))


def test_monolingual_text_becomes_domain_mono(run_init):
    write_files({"text.en": format_side(MEMORY, 0), "text.de": format_side(PAIRS_B, 1)})
    stdout = run_init("text.en", "corpora")
    assert (
        read_project_file()["domain"] == {"mono": "text.en"}
        and len(load_inputs().domain.mono) == 300
    )
    assert "taken alone, since text.en has 300 lines but text.de has 20" in stdout
    assert "can test nothing" in stdout and "--with-domain" not in stdout


def test_a_memory_too_small_for_a_dev_set_suggests_score(run_init):
    write_files({"small.tsv": format_tsv(PAIRS_B)})
    stdout = run_init("small.tsv", "corpora")
    assert "20 different usable sentences" in stdout
    assert (
        parse_next_commands(stdout)[0][0] == "score" and "--top" in parse_next_commands(stdout)[1]
    )


def test_drafts_are_enabled_only_for_a_small_memory(run_init):
    entries = (f'#, fuzzy\nmsgid "{source}"\nmsgstr "{target}"\n\n' for source, target in MEMORY)
    write_files(dict.fromkeys(["m.po", "corpora/b.po"], "".join(entries)))
    stdout = run_init("m.po", "corpora")
    assert (read_memory(), read_pool()) == (sorted(MEMORY), sorted(PAIRS_A))
    assert "300 fuzzy" in stdout and "give its entry drafts = true" in stdout


def test_a_spark_only_table_is_accepted_only_in_the_pool(run_init):
    rows = pa.table(list(zip(*PAIRS_B, strict=True)), ["en", "de"])
    write_deltalake("mined", rows, configuration={"delta.columnMapping.mode": "name"})
    assert "pool only" in run_init("mined", "corpora", code=2)
    assert "only Spark can read" in run_init("memory.tmx", "mined")
    assert read_project_file()["pool"]["paths"] == ["mined"]


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["missing.tmx", "corpora"], "No file matches"),
        (["memory.tmx", "corpora", "missing"], "No file matches"),
        (["memory.tmx", "memory.tmx"], "The pool, apart from the memory, has nothing"),
        (["memory.tmx", "french.tmx"], "It has en, fr"),
        (["french.tmx", "corpora"], "It has en, fr"),
        (["empty.tsv", "corpora"], "it is empty"),
        (["german.txt", "corpora"], "has only de text"),
        (["m.en", "m.de", "corpora"], "has 300 lines but"),
        (["mixed", "corpora"], "must be one entry"),
        (["memory.tmx", "corpora", "--output", "memory.tmx/p.toml"], "cannot be made a directory"),
    ],
)
def test_invalid_inputs_write_no_project_file(run_init, argv, message):
    write_files(
        {
            "french.tmx": format_tmx(PAIRS_B, "fr"),
            "empty.tsv": "",
            "german.txt": format_side(PAIRS_B, 1),
        }
    )
    write_files({"m.en": format_side(MEMORY, 0), "m.de": format_side(PAIRS_B, 1)})
    write_files({"mixed/1.tsv": format_tsv(MEMORY), "mixed/2.tsv": format_tsv(swap_sides(PAIRS_B))})
    assert message in run_init(*argv, code=2)
    assert not Path("project.toml").exists()
