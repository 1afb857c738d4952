import pytest

import toy
from corpick.dedup.domain_text import read_domain
from corpick.errors import InputError
from corpick.io.sample_checks import check_first_rows
from corpick.settings import load_project
from reading import LANGUAGES

ENGLISH = "The weather was so bad that we stayed at home all day."
GERMAN = "Das Wetter war so schlecht, dass wir den ganzen Tag zu Hause blieben."


@pytest.mark.parametrize(
    ("contents", "columns", "hint"),
    [
        (f"{GERMAN}\t{ENGLISH}", None, "columns = [2, 1]"),
        (f"Title\nsource\ttarget\n{GERMAN}\t{ENGLISH}", None, "columns = [2, 1]"),
        (f"1\t{ENGLISH}\t{GERMAN}", (3, 2), "columns = [2, 3]"),
        ({"c.po": f'msgid "{GERMAN}"\nmsgstr "{ENGLISH}"'}, None, "columns = [2, 1]"),
        ({"a": GERMAN, "b": ENGLISH}, None, "first in the entry's `path`"),
    ],
)
def test_the_warning_names_the_setting(write_corpus, contents, columns, hint):
    file = write_corpus(contents, columns=columns)
    assert hint in check_first_rows(file, LANGUAGES)
    assert check_first_rows(file, LANGUAGES[::-1]) is None


@pytest.mark.parametrize("text", ["1\t2", f"{ENGLISH}\t{ENGLISH}", f"{GERMAN}\t{GERMAN}"])
def test_sides_in_one_language_or_none_give_no_warning(write_corpus, text):
    assert check_first_rows(write_corpus(text), LANGUAGES) is None


def test_a_swap_is_detected_from_one_detectable_language(write_corpus):
    file = write_corpus(f"Wjedro bě jara špatne.\t{ENGLISH}")
    assert check_first_rows(file, ("en", "hsb"))
    assert (
        check_first_rows(file, ("hsb", "en")) is check_first_rows(file, ("en-US", "en-GB")) is None
    )


def test_untranslated_text_is_not_a_swap_if_only_one_language_is_detectable(write_corpus):
    assert check_first_rows(write_corpus(f"{ENGLISH}\t{ENGLISH}"), ("en", "hsb")) is None


@pytest.mark.parametrize("name", ["train", "dev", "test"])
def test_swapped_sides_in_the_domain_are_an_error(tmp_path, name):
    project = toy.ToyProject(tmp_path, {})
    toy.write_tsv(tmp_path / f"{name}.tsv", [(GERMAN, ENGLISH)])
    with pytest.raises(InputError, match=rf"{name}\.tsv: the sides look swapped.*\[2, 1\]"):
        read_domain(load_project(project.file, ["source=en", "target=de"]))


def test_an_unexpected_english_side_gives_a_warning(write_corpus):
    file = write_corpus({"c.po": f'msgid "{ENGLISH}"\nmsgstr "{GERMAN}"'})
    assert "reads as English" in check_first_rows(file, ("fr", "de"))
