"""The Python API. Each function imports what it needs, so that `import corpick` is instant.

`project` is the path of a project file, or a mapping with the same content, whose paths start from
the working directory. Each of `overrides` is `key=value`, as for `--set`.
"""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpick.errors import InputError

if TYPE_CHECKING:
    from pyarrow.dataset import Dataset

    from corpick.settings import Project
    from corpick.store.snapshot import Snapshot

_ProjectSource = str | os.PathLike[str] | Mapping[str, Any]


class Result:
    """A snapshot of a store, as returned by `run` or `open_result`. Reading it needs no JVM."""

    def __init__(self, project: "Project") -> None:
        self._project, self._snapshot = project, open_project_snapshot(project)

    @property
    def names(self) -> list[str]:
        """Return the names of the tables in the snapshot."""
        return self._snapshot.table_names

    @property
    def summary(self) -> dict[str, Any] | None:
        """Return the contents of summary.json, or None if the pool was only scored."""
        from corpick.store.stage_results import PublishResult

        return self._snapshot.get_result(PublishResult).summary if self._snapshot.summary else None

    def table(self, name: str) -> "Dataset":
        """Return the table `name` as an Arrow dataset, read on `to_table` or `to_batches`."""
        if name not in self.names:
            raise InputError(f"The store has no table {name}. It has {', '.join(self.names)}.")
        return self._snapshot.open_table(name)

    def export(
        self,
        output: str | os.PathLike[str],
        format: str,
        *,
        top: int | str | None = None,
        curve: int | str | None = None,
        control: str | None = None,
        screened: bool = False,
        with_domain: bool = False,
        with_held_out: bool = False,
        shuffle: bool = False,
        allow_harm: bool = False,
    ) -> dict[str, Any]:
        """Write pairs as `corpick export` does with the options of these names.

        Returns the `files`, the `pairs` written and `left_out` of each part, and the `warnings`.
        """
        from corpick.export.request import ExportRequest
        from corpick.export.writing import export_pairs
        from corpick.settings.loading import parse_size_option

        request = ExportRequest(
            format=format,
            output=os.fspath(output),
            top=None if top is None else parse_size_option(str(top)),
            curve=None if curve is None else parse_size_option(str(curve)),
            control=control,
            screened=screened,
            with_domain=with_domain,
            with_held_out=with_held_out,
            shuffle=shuffle,
            allow_harm=allow_harm,
        )
        project = self._project
        project_file = project.directory / project.file_name if project.file_name else None
        return export_pairs(project, project_file, self._snapshot, request)

    def explain(self, text: str, *, limit: int | None = 1000) -> list[dict[str, Any]]:
        """Return up to `limit` pairs that match `text`, each with its `fate` and `why`."""
        from corpick.query.explanations import explain_pairs

        return explain_pairs(self._snapshot, text, limit)

    def diff(self, since: int | None = None) -> dict[str, Any]:
        """Return the `corpick diff --json` result from run `since` (default: the previous run)."""
        from corpick.query.diff import diff_since_run

        return diff_since_run(self._snapshot, since)


def run(project: _ProjectSource, *, overrides: Sequence[str] = ()) -> Result:
    """Update the store of `project`, as `corpick run` does, but without printing."""
    loaded = _load_project(project, overrides)
    from corpick.pipeline.updating import update_store

    update_store(loaded, "publish", _SilentProgress())
    return Result(loaded)


def open_result(project: _ProjectSource, *, overrides: Sequence[str] = ()) -> Result:
    """Open the existing store of `project` without running the pipeline."""
    return Result(_load_project(project, overrides))


def score[Frame](
    project: _ProjectSource,
    frame: Frame,
    *,
    source: str = "source",
    target: str = "target",
    output: str = "score",
    overrides: Sequence[str] = (),
) -> Frame:
    """Return `frame` with the added column `output`: each pair's score under the store's models.

    The frame is a Spark DataFrame, a pandas DataFrame or an Arrow table, and the result is a new
    one of the same kind. `source` and `target` name the columns with the text. A lower score is
    closer to the domain, and the score is null (in pandas, NaN) where a side is null or blank.
    """
    from corpick.serving.frame_scoring import add_score_column

    loaded = _load_project(project, overrides)
    return add_score_column(loaded, open_project_snapshot(loaded), frame, (source, target), output)


def _load_project(project: _ProjectSource, overrides: Sequence[str]) -> "Project":
    from corpick.settings import load_project

    if "pyspark" in sys.modules or "PYSPARK_GATEWAY_PORT" in os.environ:
        from corpick.io.filesystem import s3
        from corpick.spark.session import get_submitted_properties

        s3.set_submitted_properties(get_submitted_properties())
    source = project if isinstance(project, Mapping) else Path(project)
    return load_project(source, [overrides] if isinstance(overrides, str) else overrides)


def open_project_snapshot(project: "Project") -> "Snapshot":
    """Return the store's current snapshot. Raises if the store does not belong to `project`."""
    from corpick.store.project_identity import get_project_store
    from corpick.store.snapshot import open_snapshot

    return open_snapshot(get_project_store(project))


class _SilentProgress:
    """A progress reporter that ignores all events. The summary lists the warnings."""

    def _ignore_event(self, *args: object, **kwargs: object) -> None: ...

    plan_stages = begin_stage = advance_stage = show_warning = _ignore_event
