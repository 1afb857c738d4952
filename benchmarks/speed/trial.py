"""One incremental trial, compared with retraining Moses on the same links and decoding."""

import gzip
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks import measure, system
from benchmarks.measure import Cost, join_command
from benchmarks.speed import decode
from benchmarks.speed.alignment import read_aligned_pool
from benchmarks.workload import Job, Workload, read_lines, write_lines
from corpick.metrics.base import Metric
from corpick.models.ngram.storage import load_model
from corpick.models.phrase_based import moses as moses_files
from corpick.models.phrase_based.counts import ALIGNED_COLUMNS
from corpick.models.phrase_based.decoder import SearchOptions
from corpick.models.phrase_based.merging import MergedModel
from corpick.models.phrase_based.table import MOSES_WEIGHTS
from corpick.selection.gates import decide_no_worse
from corpick.selection.judge import Judge, TrialBatch
from corpick.selection.trials import TrialPolicy, try_batches
from corpick.settings.values import Limit

ACCEPTED_FRACTION, TRIED_FRACTION = 0.25, 0.05
"""Of a million pairs, 250,000 are in the model and the next 50,000 are tried."""


class TrialSetup:
    """The dev set's model with the best-scored quarter of the pool, and the batch that follows."""

    def __init__(self, job: Job) -> None:
        scores = job.read_table("scores", "pair_id", "score")
        pool = read_aligned_pool(job).join(scores, "pair_id")
        pool = pool.sort_by([("score", "ascending"), ("pair_id", "ascending")]).select(
            ALIGNED_COLUMNS
        )
        accepted, tried = round(ACCEPTED_FRACTION * len(pool)), round(TRIED_FRACTION * len(pool))
        self.job, (self.dev,), domain = job, job.domain.dev, system.read_aligned_domain(job)
        self.corpus = pa.concat_tables([domain, pool[: accepted + tried].cast(domain.schema)])
        self.candidates = system.collect_candidates(self.dev, domain, pool[: accepted + tried])
        self.model = MergedModel(self.candidates, self.candidates.count_phrases(domain))
        self.model.add_counts(self.candidates.count_phrases(pool[:accepted]))
        self.batch = TrialBatch(1, tried, 0)
        self.counts = self.candidates.count_phrases(pool.slice(accepted, tried))
        self.language_model = load_model(job.get_stage_file("language_model", "target.lm"))
        self.sentences = self.dev["source_tokens"].combine_chunks()


class _SingleBatchJudge(Judge):
    """Decodes with Moses's default weights, as the peer does."""

    def __init__(self, setup: TrialSetup) -> None:
        super().__init__(Metric("bleu", setup.dev["target_tokens"].to_pylist(), "de"))
        self.setup, self.decoder = (
            setup,
            system.build_decoder(setup.job, setup.candidates, setup.dev),
        )

    def translate(self, batches: Sequence[TrialBatch]) -> list[list[str]]:
        if batches:
            self.setup.model.add_counts(self.setup.counts)
        return [self.decoder.translate(self.setup.model.compute_scores(), decode.WEIGHTS).text]


@cache
def _get_setup(workload: Workload) -> TrialSetup:
    return TrialSetup(workload.full_run[0])


def compare_with_moses2(workload: Workload, moses: Path) -> None:
    setup = _get_setup(workload)
    model = setup.language_model, setup.candidates.phrases, setup.model.compute_scores()
    decode.compare_decoders(
        moses / "bin/moses2", *model, setup.sentences, workload.create_directory("moses2")
    )


def compare_with_retraining(workload: Workload, moses: Path) -> tuple[Cost, Cost]:
    """Both sides decode on two threads at beam 100. Returns Moses's two costs."""
    setup = _get_setup(workload)
    judge, policy = (
        _SingleBatchJudge(setup),
        TrialPolicy(decide_no_worse, Limit(), 0, len(setup.corpus)),
    )
    judge.compute_score([])  # an earlier trial would have decoded the current model
    trials = try_batches([setup.batch], judge, policy)
    trial, cost = measure.time_call(lambda: next(trials))

    directory = workload.create_directory("retraining")
    training = _retrain_moses(setup, moses, directory)
    lines, decoding = _decode_with_moses2(setup, moses, directory)
    title = f"a trial of {setup.batch.pair_count:,} pairs, with {len(setup.corpus):,} in all"
    measure.print_comparison(title, cost, "retraining, then Moses2", training + decoding)
    escaped = moses_files.escape_symbols(setup.dev["target_tokens"]).to_pylist()
    peer_metric = Metric("bleu", escaped, "de")
    bleu = peer_metric.compute_score(peer_metric.compute_statistics(lines).sum(axis=0))
    measure.require_equivalence(
        abs(bleu - trial.score) < 0.5, f"dev BLEU is {trial.score:.2f} and {bleu:.2f}"
    )
    return training, decoding


def _retrain_moses(setup: TrialSetup, moses: Path, directory: Path) -> Cost:
    """Includes filtering the tables to the dev source, so that Moses2 need not load them fully."""
    for name, code in zip(ALIGNED_COLUMNS, ("en", "de"), strict=False):
        write_lines(
            directory / f"corpus.{code}",
            moses_files.escape_symbols(setup.corpus[name]).to_pylist(),
        )
    links = (
        np.frombuffer(row, np.uint8).reshape(-1, 2).tolist()
        for row in setup.corpus["links"].to_pylist()
    )
    write_lines(
        directory / "aligned.given",
        (" ".join(f"{source}-{target}" for source, target in row) for row in links),
    )
    write_lines(directory / "dev", moses_files.escape_symbols(setup.sentences).to_pylist())
    options = {
        "root-dir": directory,
        "model-dir": directory,
        "corpus": directory / "corpus",
        "f": "en",
    }
    options |= {"e": "de", "alignment": "given", "reordering": "wbe-msd-bidirectional-fe"}
    options |= {"first-step": 4, "last-step": 7, "cores": 2, "sort-buffer-size": "1G"}
    flags = (part for name, value in options.items() for part in (f"-{name}", value))
    training = measure.time_command(
        join_command("perl", moses / "scripts/training/train-model.perl", *flags, "-parallel")
    )
    return training + measure.time_call(lambda: _filter_tables(directory))[1]


def _filter_tables(directory: Path) -> None:
    sentences = [line.split() for line in (directory / "dev").read_bytes().splitlines()]
    dev_phrases = {
        b" ".join(words[start : start + length])
        for words in sentences
        for start in range(len(words))
        for length in range(1, 8)
    }
    for name in ("phrase-table", "reordering-table"):
        with gzip.open(next(directory.glob(f"{name}*.gz"))) as table:
            rows = [row for row in table if row[: row.index(b" |||")] in dev_phrases]
        (directory / name).write_bytes(b"".join(rows))


def _decode_with_moses2(setup: TrialSetup, moses: Path, directory: Path) -> tuple[list[str], Cost]:
    """Excludes loading the language model, since a binary model would be memory-mapped."""
    moses_files.write_language_model(setup.language_model, directory)
    order = len(setup.language_model.orders)
    ini = write_lines(
        directory / "moses.ini",
        [moses_files.format_moses_ini(directory, order, MOSES_WEIGHTS, SearchOptions())],
    )
    moses2 = join_command(moses / "bin/moses2", "-f", ini, "-threads", 2)
    loading_cost = measure.time_command(f"{moses2} < /dev/null")
    total_cost = measure.time_command(f"{moses2} < dev > best", cwd=directory)
    return read_lines(directory / "best"), total_cost - loading_cost
