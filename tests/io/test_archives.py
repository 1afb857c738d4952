"""Tars, archives of many languages, and files that are named by any language code."""

import gzip
import io
import tarfile
import zipfile

import pytest

from corpick.cli.main import main
from corpick.errors import InputError
from corpick.io import archives
from corpick.io.discovery.files import resolve_entries
from corpick.io.reading import read_pairs
from corpick.io.sample_checks import check_first_rows
from corpick.settings import Entry
from reading import COMPRESSORS, LANGUAGES, collect_rows

EXPECTED_PAIRS = [("yes", "ja")]


def build_tar(members, links=()):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        for name, link_target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, link_target
            archive.addfile(entry)
    return data.getvalue()


def read_corpora(directory, path, languages=LANGUAGES):
    files = resolve_entries([Entry((path,))], directory)
    return {
        file.name: [row[1:3] for row in collect_rows(read_pairs(file, languages))] for file in files
    }


@pytest.mark.parametrize("cache_limit", [0, archives.MAX_CACHED_TAR_BYTES])
@pytest.mark.parametrize("extension", ["tar", "TGZ", *(f"tar.{codec}" for codec in COMPRESSORS)])
def test_tar_members_are_read_without_extraction(tmp_path, monkeypatch, extension, cache_limit):
    monkeypatch.setattr(archives, "MAX_CACHED_TAR_BYTES", cache_limit)
    members = {"./t/a.en": b"yes", "t/README": b"", "t/a.de.gz": gzip.compress(b"ja")}
    data = build_tar(members | {"../b.csv": b"yes,ja"}, [("t/c.csv", "../../b.csv")])
    compress = COMPRESSORS.get(extension.replace("TGZ", "gz").removeprefix("tar."), bytes)
    (tmp_path / f"c.{extension}").write_bytes(compress(data))
    assert read_corpora(tmp_path, f"c.{extension}") == dict.fromkeys("abc", EXPECTED_PAIRS)
    assert len(list(tmp_path.iterdir())) == 1


TWO_MEMBER_TAR = build_tar({"a.tsv": b"yes\tja", "b.tsv": b"yes\tja"})


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("c.tar", TWO_MEMBER_TAR[:1024], "cut off"),
        ("c.tar", TWO_MEMBER_TAR[:1540], "cut off"),
        ("c.tar", TWO_MEMBER_TAR[:1024] + b"x" * 512 + TWO_MEMBER_TAR[1536:], "damaged"),
        ("c.tgz", gzip.compress(TWO_MEMBER_TAR)[:-5], "cut off"),
        ("c.tgz", b"", "cut off"),
        ("c.tgz", gzip.compress(build_tar({"a.tsv": bytes(40_000_000)})), "over 500 times"),
        ("c.tar", build_tar({}, [("a.tsv", "elsewhere.tsv")]), "neither a plain file"),
        ("c.tar", build_tar({"a.tar": TWO_MEMBER_TAR}), "inside another"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_invalid_tar_is_refused(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_corpora(tmp_path, name)


def test_members_in_other_languages_are_skipped_with_a_warning(tmp_path, capsys):
    unit = '<tuv xml:lang="en"><seg>yes</seg></tuv><tuv xml:lang="fr"><seg>oui</seg></tuv>'
    members = {
        "a.tsv": "en\tde\nyes\tja",
        "b.tmx": f"<tmx><tu>{unit}</tu></tmx>",
        "c.en": "yes",
        "c.fr": "oui",
        "d.fr-en.tsv": "oui\tyes",
        "e.csv": "en,fr\nyes,oui",
        "f.jsonl": '{"en": "yes", "fr": "oui"}',
        "g.cs": "ano",
        "h.en": "yes",
    }
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    assert read_corpora(tmp_path, "c.zip") == {"a": EXPECTED_PAIRS} | {
        name: [] for name in "bcdefgh"
    }
    for file in resolve_entries([Entry(("c.zip",))], tmp_path)[1:]:
        assert "Left out" in check_first_rows(file, LANGUAGES)
    peek_command = ["peek", str(tmp_path / "c.zip"), "--source", "en", "--target"]
    assert main([*peek_command, "de"]) == 0
    stdout, stderr = capsys.readouterr()
    assert stdout == "yes\tja\n" and stderr.count("Left out") == 7
    assert main([*peek_command, "es"]) == 2


@pytest.mark.parametrize("name", ["c.tsv", "c.tmx", "c.xlf", "c.json", "c.po", "c.tbx"])
def test_an_empty_file_warns(tmp_path, capsys, name):
    (tmp_path / name).touch()
    assert main(["peek", str(tmp_path / name), "--source", "en", "--target", "de"]) == 0
    assert f"{name} is empty" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("names", "target"),
    [
        ("eng_Latn.devtest est_Latn.devtest fra_Latn.devtest", "et"),
        ("a_eng_Latn.txt a_cat_Latn.txt", "ca"),
        ("a_en_US.txt a_pt_BR.txt", "pt"),
        ("a.ENG a.FRE", "fr"),
        ("a.en a.iw", "he"),
        ("a.en a.ast", "ast"),
        ("a.en a.ts", "ts"),
        ("a.en a.zh_TW a.zh_CN", "zh-Hant"),
    ],
)
def test_files_are_paired_by_any_language_code(tmp_path, names, target):
    for name, text in zip(names.split(), ("yes", "ja", "other"), strict=False):
        (tmp_path / name).write_text(text)
    assert list(read_corpora(tmp_path, "*", ("en", target)).values()) == [EXPECTED_PAIRS]


def test_a_member_in_an_unsupported_format_is_skipped_with_a_warning(tmp_path):
    (tmp_path / "c.tar").write_bytes(build_tar({"a.tsv": b"yes\tja", "b.pdf": b"%PDF-1.4"}))
    assert read_corpora(tmp_path, "c.tar") == {"a": EXPECTED_PAIRS, "b": []}
    [_, document] = resolve_entries([Entry(("c.tar",))], tmp_path)
    assert "does not read document" in check_first_rows(document, LANGUAGES)


@pytest.mark.parametrize("name", ["memory.sdltm", "terms.xls", "part-0.orc", "more.7z"])
def test_an_unreadable_member_that_may_contain_pairs_is_refused(tmp_path, name):
    (tmp_path / "c.tar").write_bytes(build_tar({"a.tsv": b"yes\tja", name: b"binary"}))
    with pytest.raises(InputError, match=f"{name}: corpick does not read"):
        read_corpora(tmp_path, "c.tar")
