"""The held-out sentences on which several projects' models can be compared."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow as pa

from corpick.dedup.decontamination import SIDES
from corpick.errors import InputError
from corpick.serving.routing.multi_domain import MultiDomainSystem
from corpick.store.snapshot import open_snapshot
from corpick.text.hashing import compute_leak_keys


def get_unseen_sets(domains: MultiDomainSystem, split: str) -> list[pa.Table]:
    """Return each project's `split` set, without pairs with a side that any project trained on.

    A project excludes only its own held-out sentences from its in-domain text and its selection.
    """
    batches: list[Iterable[pa.Table | pa.RecordBatch]] = [domains.read_texts("train", "mono")]
    for project in domains.projects:
        batches.append(open_snapshot(project.store).open_table("selected").to_batches(list(SIDES)))
    keys = (compute_leak_keys(rows[side].drop_null()) for rows in chain(*batches) for side in SIDES)
    seen_keys = np.concatenate([np.intersect1d(part, domains.held_out_keys) for part in keys])
    unseen_sets = [drop_leaks(pairs, seen_keys) for pairs in domains.read_texts(split)]
    for project, pairs in zip(domains.projects, unseen_sets, strict=True):
        if not len(pairs):
            raise InputError(
                f"{project.store}: every sentence of its {split} set is in another project's "
                "training text. Remove them there and run that project again."
            )
    return unseen_sets


def drop_leaks(pairs: pa.Table, keys: np.ndarray) -> pa.Table:
    """Return the `pairs` of which neither side has a leak key in `keys`."""
    source_leaks, target_leaks = (np.isin(compute_leak_keys(pairs[side]), keys) for side in SIDES)
    return pairs.filter(~(source_leaks | target_leaks))
