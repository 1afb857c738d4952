"""The ways in which headers, tags and file names spell a language."""

import re
from dataclasses import replace
from functools import lru_cache

import langcodes
import pycld2

from corpick.errors import InputError
from corpick.text.language_codes import Language, get_base_language, parse_language

_LOCALISED_NAMES = {
    "cs": "čeština",
    "da": "dansk",
    "de": "deutsch allemand alemán",
    "en": "englisch anglais inglés inglês inglese engels",
    "es": "español spanisch espagnol",
    "fi": "suomi",
    "fr": "français französisch francés",
    "hu": "magyar",
    "it": "italiano italienisch italien",
    "ja": "日本語",
    "ko": "한국어",
    "nl": "nederlands",
    "no": "norsk",
    "pl": "polski",
    "pt": "português",
    "ro": "română",
    "ru": "русский",
    "sv": "svenska",
    "tr": "türkçe",
    "uk": "українська",
    "zh": "中文",
}
_CODE_BY_NAME = {name.lower(): code for name, code in pycld2.LANGUAGES if re.fullmatch("..", code)}
_CODE_BY_NAME |= {name: code for code, names in _LOCALISED_NAMES.items() for name in names.split()}
_CODE_BY_NAME = {name: code for name, code in _CODE_BY_NAME.items() if code not in ("un", "xx")}
_CODE_BY_NAME |= {"slovene": "sl", "farsi": "fa", "filipino": "fil", "cantonese": "yue"}
_CODE_BY_NAME |= {"norwegian bokmål": "nb", "norwegian nynorsk": "nn", "haitian creole": "ht"}
_UNLIKELY_REGIONS = {*_LOCALISED_NAMES, "ar", "bg", "el", "he", "hi", "vi"}
"""After a hyphen and in lower case, as in `en-de`, these mean a second language, not a region."""
_ENGLISH_REGIONS = "ca", "ie", "in", "sg", "za"
"""After `en-`, these codes are as likely a country as a second language."""
_MAJOR_THREE_LETTER_CODES = {"fil", "yue", "ckb", "ceb", "haw", "hmn", "nso"}
"""Major languages that have no two-letter code, whose codes count even without a script."""
_SCRIPTS = {"simplified": "Hans", "traditional": "Hant", "latin": "Latn", "cyrillic": "Cyrl"}
_CHINESE_REGIONS = dict.fromkeys(("taiwan", "hong kong", "maca"), "Hant")
_CHINESE_REGIONS |= dict.fromkeys(("china", "prc", "singapore"), "Hans")
_LABEL = re.compile(
    r"(?:(?P<before>simplified|traditional|brazilian|european|british|american|canadian)[- ])?"
    r"(?P<name>[^\W_]+(?: bokmål| nynorsk| creole)?)(?P<subtags>(?:[-_][a-z0-9]{2,4})*(?:@\w+)?)"
    r"(?:[- ](?P<after>simplified|traditional)|[- ]?\((?P<round>[^()]*)\))?"
    r"(?: ?\[(?P<square>[\w-]+)\])?"
)
_MAX_LISTED_TAGS = 30


@lru_cache(1024)
def parse_language_label(label: str) -> Language | None:
    """Parse a label such as `DE`, `de_AT`, `deu`, `ast_Latn` or `Chinese (Traditional)`.

    Most words of three letters are the code of some language. Such a code is accepted only with a
    script, or if its language is well known or also has a code of two letters.
    """
    match = _LABEL.fullmatch(label.strip().lower())
    if not match or match["name"] == "src":  # a former code of Sardinian
        return None
    name: str = match["name"]
    if name not in _CODE_BY_NAME and not is_language_code(name):
        return None
    language = parse_language(_CODE_BY_NAME.get(name, name) + match["subtags"])
    if not (
        len(language.code) == 2
        or language.code in _MAJOR_THREE_LETTER_CODES
        or _has_known_script(language)
    ):
        return None
    qualifier = " ".join(filter(None, match.group("before", "after", "round", "square")))
    scripts = _SCRIPTS | _CHINESE_REGIONS if language.code == "zh" else _SCRIPTS
    if script := next((scripts[word] for word in scripts if word in qualifier), None):
        return replace(language, script=script, likely_script=script)
    tag = match["square"] or qualifier
    return parse_language(tag) if tag and get_base_language(tag) == language.code else language


@lru_cache(1024)
def is_language_code(word: str) -> bool:
    """Return whether `word` is a current or former ISO 639 code of any language."""
    return bool(re.fullmatch("[A-Za-z]{2,3}", word)) and langcodes.tag_is_valid(word)


def _has_known_script(language: Language) -> bool:
    return bool(language.script) and langcodes.tag_is_valid(f"und-{language.script}")


def get_language_code(label: str) -> str | None:
    """Return the shortest code of the language that `label` names, or None."""
    language = parse_language_label(label)
    return language.code if language else None


def is_language_pair(label: str) -> bool:
    """Return whether `label` is like `de-en` or `eng_Latn-est_Latn`, not `de-at` or `pt-PT`."""
    prefix, _, suffix = label.partition("-")
    is_language = suffix in _UNLIKELY_REGIONS or (len(suffix) > 2 and get_language_code(suffix))
    return prefix != suffix and get_language_code(prefix) is not None and bool(is_language)


def is_likely_language_pair(label: str) -> bool:
    """As `is_language_pair`, but also for `en-et`, whose suffix is not in `_ENGLISH_REGIONS`."""
    prefix, _, suffix = label.partition("-")
    is_from_english = prefix == "en" and suffix not in ("en", *_ENGLISH_REGIONS)
    return is_language_pair(label) or (is_from_english and bool(get_language_code(suffix)))


def is_same_language(tag: str, other_tag: str) -> bool:
    """Return whether `tag` and `other_tag` name one language, in any case, region or script."""
    return _parse_tag(tag).is_same_language(_parse_tag(other_tag))


def compute_tag_distance(tag: str, expected: str) -> int | None:
    """Return -1 if `tag` equals `expected`, and otherwise `Language.compute_distance`."""
    if tag.strip().lower().replace("_", "-") == expected.lower().replace("_", "-"):
        return -1
    return _parse_tag(tag).compute_distance(_parse_tag(expected))


def _parse_tag(tag: str) -> Language:
    return parse_language_label(tag) or parse_language(tag)


class LanguageMatcher:
    """Finds the project's languages among the tags of each unit of a file."""

    def __init__(self, path: str, languages: tuple[str, str]) -> None:
        self._path, self._languages = path, languages
        self._seen_tags: set[str] = set()
        self._has_match = False
        self._max_distances = 2, 2

    def match_tags(self, tags: tuple[str, ...]) -> tuple[int | None, ...]:
        """Return the indices in `tags` of the source and the target, or None for no match.

        A bare `sr` may be in either script. It matches `sr-Latn` only until a unit of the file
        has an explicit tag for that script.
        """
        indices, self._max_distances = _find_tag_indices(tags, self._languages, self._max_distances)
        if not self._has_match:
            self._has_match = indices.count(None) == self._languages.count("")
            if len(self._seen_tags) < _MAX_LISTED_TAGS:
                self._seen_tags.update(tags)
        return indices

    def require_match(self) -> None:
        """Raise `OtherLanguagesError` if units were seen and none had the project's languages."""
        if self._seen_tags and not self._has_match:
            tag_list = ", ".join(
                tag or "no language" for tag in sorted(self._seen_tags)[:_MAX_LISTED_TAGS]
            )
            raise OtherLanguagesError(
                f"{self._path}: nothing here is in {' and '.join(filter(None, self._languages))}. "
                f"It has {tag_list}. Check the `source` and `target` settings."
            )


class OtherLanguagesError(InputError):
    """A valid file has no text in the project's languages. In an archive, it is skipped."""


@lru_cache(256)
def _find_tag_indices(
    tags: tuple[str, ...], languages: tuple[str, str], max_distances: tuple[int, int]
) -> tuple[tuple[int | None, ...], tuple[int, int]]:
    candidates = [
        (distance, side, index)
        for side, language in enumerate(languages)
        for index, tag in enumerate(tags)
        if language
        and (distance := compute_tag_distance(tag, language)) is not None
        and distance <= max_distances[side]
    ]
    indices: list[int | None] = [None, None]
    limits = list(max_distances)
    for distance, side, index in sorted(candidates):
        if indices[side] is None and index not in indices:
            indices[side], limits[side] = index, max(distance, 1)
    return tuple(indices), (limits[0], limits[1])
