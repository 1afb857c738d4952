"""`corpick compare` over several projects: ways to translate the mix of their test sets."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from corpick.experiments.compare.all_data import build_all_data_model
from corpick.experiments.compare.unseen_sentences import get_unseen_sets
from corpick.io.filesystem.paths import write_atomic
from corpick.metrics.base import Metric
from corpick.metrics.significance import compute_gain_summary
from corpick.native import count_usable_cores
from corpick.native.strings import from_texts
from corpick.serving.routing.classifier import Route
from corpick.serving.routing.combining import N_BEST, combine_systems
from corpick.serving.routing.multi_domain import MultiDomainSystem
from corpick.serving.routing.network import Vote, compute_votes
from corpick.serving.routing.training import build_labels
from corpick.serving.translating.translator import Translator
from corpick.store.inventory import Inventory
from corpick.text.tokeniser import detokenise, tokenise

ROUTING_FILE = "routing.json"
_REFERENCE_SYSTEMS = ("all_data", "true_labels")

type Logger = Callable[[str], None]
type NbestTexts = list[list[str]]
"""One system's best translations of each line."""


def compare_routing(domains: MultiDomainSystem, names: Sequence[str], log_message: Logger) -> Any:
    """Score each method on the text of the projects `names`, and write and return routing.json."""
    split = "test" if all(map(len, domains.read_texts("test"))) else "dev"
    tables = get_unseen_sets(domains, split)
    labels, pairs = build_labels(tables), pa.concat_tables(tables)
    lines = pairs["source"].to_pylist()
    outputs, systems = _translate_mixed_set(domains, split, lines, labels.tolist(), log_message)
    bleu = Metric("bleu", pairs["target"].to_pylist(), domains.languages[1])

    def build_row(system: str, project: str | None, texts: list[str]) -> dict[str, Any]:
        statistics = bleu.compute_statistics(texts)
        sums = (statistics[labels == index].sum(axis=0) for index in range(len(names)))
        row: dict[str, Any] = {"system": system, "project": project}
        row["bleu"] = bleu.compute_score(statistics.sum(axis=0))
        row["bleu_by_project"] = list(map(bleu.compute_score, sums))
        for reference_system in _REFERENCE_SYSTEMS:
            gain = compute_gain_summary(
                bleu, bleu.compute_statistics(systems[reference_system]), statistics
            )
            row[f"over_{reference_system}"] = gain if reference_system != system else None
        return row

    result = {
        "projects": list(names),
        "scored_on": split,
        "signature": bleu.signature,
        "classifier": _evaluate_classifier(domains, lines, labels),
        "systems": [build_row("single", *entry) for entry in zip(names, outputs, strict=True)]
        + [build_row(name, None, texts) for name, texts in systems.items()],
    }
    root = domains.projects[0].store
    write_atomic(Inventory(root).claim(root / ROUTING_FILE), json.dumps(result, indent=2) + "\n")
    return result


def _translate_mixed_set(
    domains: MultiDomainSystem, split: str, lines: list[str], labels: list[Route], log_step: Logger
) -> tuple[list[list[str]], dict[str, list[str]]]:
    """Return the translations of `lines` by each domain's system, and by each joint method."""
    translators = [domains.get_translator(index) for index in range(len(domains.projects))]
    log_step("Translating with each domain's model.")
    n_bests = [_translate_n_best(translator, lines, N_BEST) for translator in translators]
    n_best_by_route: dict[Route, NbestTexts] = dict(enumerate(n_bests))
    n_best_by_route[None] = _translate_n_best(domains.get_translator(None), lines, 1)

    def get_translations(routes: Sequence[Route]) -> list[str]:
        return [n_best_by_route[route][index][0] for index, route in enumerate(routes)]

    log_step("Training one system on all the data.")
    joint_translator = domains.build_joint_translator(build_all_data_model(domains, split))
    all_data = [best for (best,) in _translate_n_best(joint_translator, lines, 1)]
    log_step("Combining the systems.")
    target, dev_lines = domains.languages[1], domains.dev["source"].to_pylist()
    dev_n_bests = [_translate_n_best(translator, dev_lines, N_BEST) for translator in translators]
    dev_votes, votes = _collect_votes(dev_n_bests, target), _collect_votes(n_bests, target)
    references = tokenise(domains.dev["target"], target)
    model = domains.multi_path_model.language_model
    combined = combine_systems(dev_votes, references, votes, model, count_usable_cores())
    return [[texts[0] for texts in n_best] for n_best in n_bests], {
        "all_data": all_data,
        "paths": get_translations([None] * len(lines)),
        "network": detokenise(combined.decoded, target),
        "rescored": detokenise(combined.rescored, target),
        "routing": get_translations(domains.classifier.assign_routes(lines)),
        "true_labels": get_translations(labels),
    }


def _translate_n_best(translator: Translator, lines: list[str], n_best_size: int) -> NbestTexts:
    return [[entry.text for entry in n_best] for n_best in translator.translate(lines, n_best_size)]


def _collect_votes(systems: list[NbestTexts], language: str) -> list[list[Vote]]:
    return [
        compute_votes([tokenise(from_texts(texts), language).to_pylist() for texts in n_bests])
        for n_bests in zip(*systems, strict=True)
    ]


def _evaluate_classifier(
    domains: MultiDomainSystem, lines: list[str], labels: np.ndarray
) -> dict[str, Any]:
    """Return the classifier's accuracy, precision and recall, counting undecided lines too."""
    (predictions, is_confident), domain_count = (
        domains.classifier.classify_lines(lines),
        len(domains.projects),
    )
    correct_counts = np.bincount(labels[predictions == labels], minlength=domain_count)
    return {
        "accuracy": correct_counts.sum() / len(labels),
        "threshold": domains.classifier.threshold,
        "undecided": 1 - is_confident.mean(),
        "sentences": np.bincount(labels).tolist(),
        "precision": (
            correct_counts / np.maximum(1, np.bincount(predictions, minlength=domain_count))
        ).tolist(),
        "recall": (correct_counts / np.bincount(labels)).tolist(),
    }
