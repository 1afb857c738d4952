"""Data selection: selecting the sentence pairs that improve machine translation in one domain."""

from corpick.api import Result, open_result, run, score
from corpick.errors import CorpickError, InputError
from corpick.ranking.base import Ranker
from corpick.screening.base import Rule

__all__ = ["CorpickError", "InputError", "Ranker", "Result", "Rule", "open_result", "run", "score"]
