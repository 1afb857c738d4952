"""TBX 2 and 3: a term base. Each source term of a concept makes a pair with each target term."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from corpick.errors import InputError
from corpick.io.parsing.inline import extract_text
from corpick.io.parsing.markup import Element, get_language_tag, get_local_name, iter_units
from corpick.io.readers.base import ReadContext
from corpick.io.rows import PairRecord

MAX_CONCEPT_PAIRS = 10_000

_ROOTS = "martif", "tbx", "TBX"
_STATUS = re.compile("status|normativeAuthorization", re.IGNORECASE)
_DEPRECATED_STATUS = re.compile("deprecated|superseded|obsolete|forbidden|not ?recommended", re.I)


def read_records(context: ReadContext) -> Iterator[PairRecord]:
    for concept in iter_units(context.file, _ROOTS, ["termEntry", "conceptEntry"]):
        terms_by_tag: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for section in concept.iterchildren("{*}langSet", "{*}langSec"):
            terms_by_tag[get_language_tag(section)] += map(_parse_term, section.iter("{*}term"))
        sources, targets = (
            sorted(terms, key=lambda term: "preferred" not in term[1].lower()) or [("", "")]
            for terms in context.select_sides(terms_by_tag, list(terms_by_tag.values()), [])
        )
        if len(sources) * len(targets) > MAX_CONCEPT_PAIRS:
            raise InputError(
                f"{context.path}:{concept.sourceline}: this concept's terms produce over "
                f"{MAX_CONCEPT_PAIRS:,} pairs, which is the limit."
            )
        for (source, source_status), (target, target_status) in product(sources, targets):
            is_obsolete = _DEPRECATED_STATUS.search(f"{source_status} {target_status}")
            yield PairRecord(concept.sourceline, source, target, is_obsolete and "obsolete")


def _parse_term(term: Element) -> tuple[str, str]:
    """Return the text of `term` and of its status notes, such as `deprecatedTerm`."""
    nodes = next(term.iterancestors("{*}tig", "{*}ntig", "{*}termSec"), term).iter()
    notes = (node for node in nodes if _STATUS.search(node.get("type") or get_local_name(node)))
    return extract_text(term).strip(), " ".join(note.text or "" for note in notes)
