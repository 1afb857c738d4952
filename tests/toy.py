"""A synthetic language pair, in which each word has one translation, and projects that use it."""

import json
import random
import shutil
from copy import copy
from pathlib import Path

from deltalake import DeltaTable

from corpick.cli.main import main
from corpick.store.snapshot import open_snapshot
from corpick.store.stage_results import PublishResult


def generate_words(stem, count):
    return [f"{onset}{vowel}{stem}" for onset in "bdfgklmnprst" for vowel in "aeiou"][:count]


COMMON, RARE, OUT_OF_DOMAIN = (
    generate_words("lin", 20),
    generate_words("dor", 15),
    generate_words("wux", 30),
)
"""The in-domain training pairs use COMMON. The dev and test sets also use RARE."""
RESERVED_PAIR = (
    "balin <s> dador </s> <unk> ||| NULL a\0b",
    "nilabch <s> rodadch </s> <unk> ||| NULL a\0b",
)


def translate_word(word):
    return word[::-1] + "ch"


def generate_pairs(seed, count, vocabulary, translate=translate_word):
    rng = random.Random(seed)
    sentences = (rng.choices(vocabulary, k=rng.randint(5, 9)) for _ in range(count))
    return [(" ".join(words), " ".join(map(translate, words))) for words in sentences]


def write_tsv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


def read_published_state(store):
    snapshot = open_snapshot(store)
    tables = {
        name: sorted(
            str([value for key, value in row.items() if key != "seconds"])
            for row in snapshot.open_table(name).to_table().to_pylist()
        )
        for name in snapshot.table_names
    }
    volatile_keys = ("run", "time", "rollback_of", "seconds", "settings")
    summary = snapshot.get_result(PublishResult).summary
    return tables | {"summary": {key: summary[key] for key in summary.keys() - set(volatile_keys)}}


class ToyProject:
    def __init__(self, directory: Path, pool, settings=""):
        self.directory = directory
        self.file, self.store = directory / "project.toml", directory / "store"
        self.dev = generate_pairs(2, 60, COMMON + RARE)
        self.test = generate_pairs(3, 40, COMMON + RARE)
        write_tsv(directory / "train.tsv", generate_pairs(1, 50, COMMON))
        write_tsv(directory / "dev.tsv", self.dev)
        write_tsv(directory / "test.tsv", self.test)
        write_tsv(
            directory / "mono.txt", [row[:1] for row in generate_pairs(4, 100, COMMON + RARE)]
        )
        for name, rows in pool.items():
            write_tsv(directory / f"pool/{name}.tsv", rows)
        self.file.write_text(
            'source = "qaa"\ntarget = "qab"\nstore = "store"\n'
            '[domain]\ntrain = "train.tsv"\ndev = "dev.tsv"\ntest = "test.tsv"\nmono = "mono.txt"\n'
            f'[pool]\npaths = ["pool/*"]\n{settings}'
        )

    def run_command(self, *overrides, command="run"):
        return main([command, str(self.file), *(f"--set={override}" for override in overrides)])

    def copy_to(self, directory):
        """Copy the project's files and store to `directory`, and return the copy."""
        shutil.copytree(self.directory, directory, dirs_exist_ok=True)
        project_copy = copy(self)
        project_copy.directory = directory
        project_copy.file, project_copy.store = directory / "project.toml", directory / "store"
        return project_copy

    def read_result(self, store="store"):
        """Return the published tables and summary, without run numbers, times and settings."""
        return read_published_state(self.directory / store)

    def read_rows(self, table, store="store"):
        delta_table = DeltaTable(self.directory / store / "tables" / table)
        return delta_table.to_pyarrow_dataset().to_table().to_pylist()

    def read_summary(self, store="store"):
        return json.loads((self.directory / store / "summary.json").read_bytes())

    def read_store_files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.store.rglob("*")}
