"""Language codes, parsed once: `de`, `pt_BR`, `ger`, `est_Latn`, `sr@latin`, the former `iw`."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

_NLLB_VARIETIES = {"pbt": "ps", "quy": "qu", "fuv": "ff"}
"""NLLB's only varieties of Pashto, Quechua and Fula, which are not those that CLDR prefers."""
_SCRIPT_BY_MODIFIER = {"latin": "Latn", "iqtelif": "Latn", "cyrillic": "Cyrl", "devanagari": "Deva"}
"""How gettext names a script, after an `@`."""
_WINDOWS_CHINESE = {"chs": "Hans", "cht": "Hant"}
_SCRIPT_ALIASES: dict[str | None, str | None] = {"Hang": "Kore", "Hani": None}
_UNSPACED = {"zh": "zh", "yue": "zh", "ja": "ja"}


@dataclass(frozen=True)
class Language:
    code: str
    """The shortest current code: `he` for `iw` and `heb`, and `ar` for Standard Arabic's `arb`."""
    script: str | None
    """The script, if the tag states one. For Chinese, a region such as `TW` also gives it."""
    region: str | None
    likely_script: str | None
    """`script`, or else the usual one of the language in its region."""

    def is_same_language(self, other: Language) -> bool:
        """Return whether `other` has this code, ignoring region and script. `no` equals `nb`."""
        return self.code == other.code or {self.code, other.code} == {"no", "nb"}

    def compute_distance(self, other: Language) -> int | None:
        """Return 0 for the same variety, 1 for another region, 2 for a possibly other script.

        Return None if `other` is another language, or if the two explicit scripts differ.
        """
        if not self.is_same_language(other):
            return None
        if self.likely_script != other.likely_script:
            return None if self.script and other.script else 2
        return int(self.region != other.region)


@lru_cache(1024)
def parse_language(tag: str) -> Language:
    """Parse the language `tag`. An invalid `tag` gets its first subtag as its language code."""
    name, _, modifier = tag.strip().lower().partition("@")
    primary_tag, *subtags = re.split("[-_]", name.partition(".")[0])
    parsed = _parse_tag("-".join([primary_tag, *subtags])) or _parse_tag(primary_tag)
    if parsed is None or not parsed.language:
        return Language(primary_tag, None, None, None)
    code = _NLLB_VARIETIES.get(parsed.language, parsed.language)
    script = parsed.script or _SCRIPT_BY_MODIFIER.get(modifier)
    if code == "zh" and subtags:
        script = script or _WINDOWS_CHINESE.get(subtags[0])
        script = script or (parsed.territory and parsed.maximize().script)
    script = _SCRIPT_ALIASES.get(script, script)
    likely_script = (
        script or parsed.update_dict({"language": code, "script": None}).maximize().script
    )
    return Language(code, script, parsed.territory, likely_script)


def _parse_tag(tag: str) -> Any:
    import langcodes

    try:
        return langcodes.Language.get(tag).prefer_macrolanguage()
    except ValueError:
        return None


def get_base_language(tag: str) -> str:
    """Return the language's shortest code: `pt` for `pt-BR`, `PT_br` or `por_Latn`."""
    return parse_language(tag).code


def standardise_tag(tag: str) -> str:
    """Return `tag` in BCP 47, which XML uses: `pt-BR` for `pt_br`, and `en` for `eng_Latn`."""
    parsed = _parse_tag(tag)
    return parsed.simplify_script().to_tag() if parsed else tag.replace("_", "-")


def get_unspaced_language(language: str) -> str | None:
    """Return `zh` or `ja` for a tag of these languages, which have no word spaces, or None."""
    return _UNSPACED.get(get_base_language(language))


def lowercase_turkic_i(text: str, language: str) -> str:
    """Return `text` with the capitals lowered that `str.lower` maps wrongly for `language`."""
    for capital, lowercase in get_turkic_i_mappings(language):
        text = text.replace(capital, lowercase)
    return text


def get_turkic_i_mappings(language: str) -> tuple[tuple[str, str], ...]:
    """Return (capital, lower case) for Turkish and Azerbaijani I, in the order of replacement."""
    return (("I\u0307", "i"), ("İ", "i"), ("I", "ı")) if has_dotless_i(language) else ()


def has_dotless_i(language: str) -> bool:
    """Return whether `language` lowercases I to ı and İ to i, as Turkish and Azerbaijani do."""
    return get_base_language(language) in ("tr", "az")
