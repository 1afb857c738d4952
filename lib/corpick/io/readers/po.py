"""gettext catalogues: one whose msgids are the source text, or two that share their msgids."""

import gettext
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from corpick.errors import InputError
from corpick.io.parsing import po_parser
from corpick.io.parsing.po_parser import PoMessage
from corpick.io.readers.base import ReadContext
from corpick.io.rows import PairRecord
from corpick.text.language_names import LanguageMatcher, compute_tag_distance, is_same_language


class _Catalogue:
    def __init__(self, path: str, encoding: str) -> None:
        messages = po_parser.iter_messages(path, encoding)
        self.path, self.sample = path, list(islice(messages, po_parser.SAMPLE_ENTRIES))
        self.messages = (entry for entry in chain(self.sample, messages) if not entry.is_header())
        self.has_keys = po_parser.has_keyed_msgids(self.sample)
        header = next((entry.forms[0] for entry in self.sample if entry.is_header()), "")
        fields = (line.partition(":") for line in header.split("\n"))
        self.header = {name.strip().lower(): value.strip() for name, _, value in fields}
        self.language = self.header.get("language", "")

    def get_translations(self, message: PoMessage) -> list[str]:
        """Return the singular, then any plurals, of `message`. A single form is used for both."""
        forms = list(message.forms)
        if message.plural is None:
            return forms or [""]
        singular = forms.pop(self._singular_index if self._singular_index < len(forms) else 0)
        return [singular, *(forms or [singular])]

    def require_language(self, language: str, hint: str = "") -> None:
        if self.language and compute_tag_distance(self.language, language) is None:
            raise InputError(
                f"{self.path}: its header has the language {self.language}, where {language} "
                f"is expected. {hint or 'Check the `source` and `target` settings.'}"
            )

    @cached_property
    def _singular_index(self) -> int:
        """Return the index of the plural form for n = 1, which is 1 in Arabic."""
        formula = re.search(r"\bplural\s*=([^;]+)", self.header.get("plural-forms", ""))
        if not formula or formula[1].strip() == "EXPRESSION":
            return 0
        try:
            return max(0, gettext.c2py(formula[1].strip())(1))
        except (ValueError, ArithmeticError) as error:
            raise InputError(
                f"{self.path}:{self.sample[0].line}: the header's Plural-Forms cannot be "
                f"evaluated ({error}). Correct it."
            ) from None


def read_records(context: ReadContext) -> Iterator[PairRecord]:
    file, languages = context.file, context.languages
    catalogue, *other_catalogues = (_Catalogue(path, file.encoding) for path in file.paths)
    if other_catalogues:
        yield from _join_catalogues(context, catalogue, other_catalogues[0])
        return
    if file.columns or not catalogue.has_keys:
        is_reversed = _is_reversed_catalogue(context, catalogue)
    elif all(languages):
        key = next(message for message in catalogue.sample if po_parser.is_message_key(message.id))
        raise InputError(
            f"{catalogue.path}:{key.line}: its msgids are keys, such as {key.id}, so it has one "
            "language. Give it with the other language's catalogue, as in "
            f'{{ path = ["{languages[0]}.po", "{languages[1]}.po"] }}. If they are text, set '
            "columns = [1, 2] (for peek, --columns 1 2)."
        )
    else:
        catalogue.require_language(max(languages))
        is_reversed = bool(languages[0])
    for message in catalogue.messages:
        for pair in _pair_forms(_get_msgids(message), catalogue.get_translations(message)):
            source, target = pair[::-1] if is_reversed else pair
            yield PairRecord(message.line, source, target, _get_reason(context, message))


def _join_catalogues(
    context: ReadContext, sources: _Catalogue, targets: _Catalogue
) -> Iterator[PairRecord]:
    """Join `sources` and `targets` by key. `targets` is buffered, as their orders may differ."""
    sources.require_language(context.languages[0], "Give the source language's catalogue first.")
    targets.require_language(context.languages[1])
    # For an empty msgstr, gettext displays the msgid, which by convention is English.
    has_keys = sources.has_keys or targets.has_keys
    msgids_are_sources = not has_keys and is_same_language(context.languages[0], "en")
    target_map: dict[object, list[PoMessage]] = {}
    for message in targets.messages:
        target_map.setdefault((message.context, message.id, message.obsolete), []).append(message)
    line = 0
    for message in sources.messages:
        line, forms = message.line, sources.get_translations(message)
        if msgids_are_sources and not forms[0]:
            forms = _get_msgids(message)
        for match in target_map.pop((message.context, message.id, message.obsolete), [PoMessage()]):
            reason = _get_reason(context, message) or _get_reason(context, match)
            for source, target in _pair_forms(forms, targets.get_translations(match)):
                yield PairRecord(line, source, target, reason)
    for message in chain.from_iterable(target_map.values()):
        yield PairRecord(line, "", message.forms[0], _get_reason(context, message))


def _get_msgids(message: PoMessage) -> list[str]:
    return [message.id] if message.plural is None else [message.id, message.plural]


def _pair_forms(sources: list[str], targets: list[str]) -> list[tuple[str, str]]:
    """Pair the singulars, and the general plural of `sources` with each plural of `targets`."""
    general_plural = sources[-1] if sources[1:] else ""
    return [(sources[0], targets[0]), *((general_plural, form) for form in targets[1:])]


def _get_reason(context: ReadContext, message: PoMessage) -> str | None:
    is_draft = message.fuzzy and not context.file.drafts
    return "obsolete" if message.obsolete else "fuzzy" if is_draft else None


def _is_reversed_catalogue(context: ReadContext, catalogue: _Catalogue) -> bool:
    """Return whether the msgstrs of `catalogue` are in the source language of `context`."""
    language, languages = catalogue.language, context.languages
    matcher = LanguageMatcher(catalogue.path, languages)
    if (
        language
        and all(languages)
        and (msgid_language := catalogue.header.get("x-source-language"))
    ):
        indices = matcher.match_tags((msgid_language, language))
        matcher.require_match()
        return indices == (1, 0)
    if not language or (not all(languages) and not is_same_language(language, max(languages))):
        return bool(language) and not languages[0]
    source, target = matcher.match_tags((language,))
    if source is None and target is None:
        matcher.require_match()
    return target is None
