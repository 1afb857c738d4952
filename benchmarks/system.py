"""A translation system built in memory from a finished run's language model and aligned pairs."""

import pyarrow as pa
from pyarrow import feather

from benchmarks.workload import Job
from corpick.models.ngram.storage import load_model
from corpick.models.phrase_based.counts import (
    ALIGNED_COLUMNS,
    PhraseCandidates,
    collect_phrases,
    extract_phrase_pairs,
    keep_top_translations,
)
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.pipeline.phrase_based.counting import TARGETS_PER_SOURCE


def read_aligned_domain(job: Job) -> pa.Table:
    return feather.read_table(job.get_stage_file("aligner", "domain.arrow"), list(ALIGNED_COLUMNS))


def collect_candidates(pairs: pa.Table, *corpora: pa.Table) -> PhraseCandidates:
    """Return the phrase pairs of `corpora` whose source phrases occur in `pairs`."""
    extractions = (extract_phrase_pairs(pairs["source_tokens"], corpus) for corpus in corpora)
    return PhraseCandidates(
        collect_phrases(
            *(
                keep_top_translations(phrase_pairs, TARGETS_PER_SOURCE)
                for phrase_pairs in extractions
            )
        )
    )


def build_decoder(job: Job, candidates: PhraseCandidates, pairs: pa.Table) -> PhraseDecoder:
    sentences = pairs["source_tokens"].combine_chunks()
    model = load_model(job.get_stage_file("language_model", "target.lm"))
    return PhraseDecoder(model, candidates.phrases, sentences, SearchOptions(), 2)
