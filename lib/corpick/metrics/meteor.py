"""METEOR's statistics (Banerjee and Lavie, 2005), for lines of tokens.

Words match exactly and then, where Snowball has the language, by stem. There is no synonym or
paraphrase stage. Where a word has several matches, the one in the longest run of consecutive
matches wins, which keeps the number of chunks low.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

import snowballstemmer

from corpick.text.language_codes import get_base_language

_SNOWBALL = (
    "ar:arabic ca:catalan cs:czech da:danish de:german el:greek en:english eo:esperanto es:spanish "
    "et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish hi:hindi hu:hungarian "
    "hy:armenian id:indonesian it:italian lt:lithuanian nb:norwegian ne:nepali nl:dutch "
    "no:norwegian pl:polish pt:portuguese ro:romanian ru:russian sr:serbian sv:swedish ta:tamil "
    "tr:turkish uk:ukrainian yi:yiddish"
)
_STEMMERS = dict(entry.split(":") for entry in _SNOWBALL.split())


class Meteor:
    def __init__(self, language: str) -> None:
        self._stages: dict[str, Callable[[str], str]] = {"exact": str}
        if name := _STEMMERS.get(get_base_language(language)):
            self._stages["stem"] = cache(snowballstemmer.stemmer(name).stemWord)
        self.signature = f"case:lc|stages:{'+'.join(self._stages)}|alpha:0.9|beta:3|gamma:0.5"

    def compute_statistics(self, hypothesis: str, reference: str) -> list[float]:
        """Return the counts of matches, hypothesis words, reference words and chunks."""
        texts = hypothesis.lower().split(), reference.lower().split()
        links: dict[int, int] = {}
        for key in self._stages.values():
            _add_links(links, *(list(map(key, words)) for words in texts))
        chunk_count = sum(links.get(i - 1) != j - 1 for i, j in links.items())
        return [len(links), *map(len, texts), chunk_count]


def _add_links(links: dict[int, int], hypothesis: list[str], reference: list[str]) -> None:
    """Link equal, unlinked words: index `i` in `hypothesis` to index `j` in `reference`."""
    reference_indices = defaultdict(list)
    for j, word in enumerate(reference):
        reference_indices[word].append(j)
    matches = [(i, j) for i, word in enumerate(hypothesis) for j in reference_indices[word]]
    run_lengths: dict[tuple[int, int], int] = {}
    for i, j in matches:
        run_lengths[i, j] = run_lengths.get((i - 1, j - 1), 0) + 1
    for i, j in reversed(matches):
        run_lengths[i, j] = run_lengths.get((i + 1, j + 1), run_lengths[i, j])
    linked = set(links.values())
    for i, j in sorted(matches, key=lambda link: (-run_lengths[link], abs(link[0] - link[1]))):
        if i not in links and j not in linked:
            links[i] = j
            linked.add(j)
