"""Parts of summary.json, for tests that vary it."""


def build_gain(gain, is_significant=True):
    interval = [gain - 1, gain + 1]
    return {"gain": gain, "interval": interval, "p_value": 0.01, "significant": is_significant}


def build_corpus_counts(read_count, kept_count, licence=None):
    counts = {"read": read_count, "kept": kept_count, "rejected": read_count - kept_count}
    return counts | {"words": kept_count, "licence": licence}


def build_summary(pair_count=100, **fields):
    """Return a summary in which `pair_count` of 1,000 pairs are selected. `fields` override."""
    select = {"metric": "bleu", "gate": "noise_aware", "patience": 3, "min_words": 1}
    select |= {"always": [], "never": [], "budget": None, "corpus_cap": None}
    return {
        **{"run": 1, "time": "", "rollback_of": None, "corpick": "", "trials": 3},
        "pool": build_corpus_counts(1000, 1000) | {"reasons": {}, "corpora": {}},
        "domain": {"train": 50, "mono": 0, "mono_target": 0, "rejected": {}},
        **{"offered": {"pairs": 1000}, "screened": {}, "pending": {"pairs": 0}},
        "selected": {"pairs": pair_count, "words": pair_count, "batches": [1], "corpora": {}},
        "dev": {"baseline": {"bleu": 20}, "selected": {"bleu": 22}},
        **{"test": None, "warnings": [], "settings": {"select": select}, "seconds": {}},
    } | fields
