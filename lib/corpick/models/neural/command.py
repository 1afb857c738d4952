"""A user-supplied trainer: a command that is run once for each system."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from corpick.errors import CorpickError, InputError
from corpick.io.filesystem.paths import compute_file_digest
from corpick.models.neural.trainer import Pair, ProgressCallback, TrainerOutput
from corpick.native.strings import from_texts
from corpick.text.tokeniser import count_tokens, tokenise

_PLACEHOLDER = re.compile(r"\{(train|source|output|seed)\}")
_SEPARATOR = re.compile("[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")
"""Characters that a trainer might parse as a field or line separator."""
_LOG_TAIL_LINES, _LOG_TAIL_BYTES = 15, 4000


@dataclass(frozen=True)
class CommandTrainer:
    """Runs `neural.command` in `directory`, with no shell. `timeout` is in seconds per system."""

    arguments: Sequence[str]
    directory: Path
    target_language: str
    timeout: float | None = None

    def __post_init__(self) -> None:
        names = _PLACEHOLDER.findall(" ".join(self.arguments))
        if missing := [f"{{{key}}}" for key in ("train", "source", "output") if key not in names]:
            raise InputError(
                f"neural.command lacks {' and '.join(missing)}. Write it like "
                '["./train.sh", "{train}", "{source}", "{output}", "{seed}"].'
            )

    @property
    def signature(self) -> str:
        """The arguments and their files' digests, so editing a script invalidates the cache."""
        paths = (self.directory / argument for argument in self.arguments)
        # Unlike `Path.is_file`, this does not raise for an argument too long to be a name.
        digests = [compute_file_digest(path)[:16] for path in paths if os.path.isfile(path)]  # noqa: PTH113
        return shlex.join([*self.arguments, *digests])

    def count_target_tokens(self, targets: Sequence[str]) -> list[int]:
        """Count the tokens of `targets` with corpick's tokeniser; the command's is unknown."""
        return count_tokens(tokenise(from_texts(list(targets)), self.target_language)).tolist()

    def estimate_seconds(self, pairs: Sequence[Pair], sentences: Sequence[str]) -> None:
        return None

    def train_and_translate(
        self, pairs: Sequence[Pair], seed: int, sentences: Sequence[str], progress: ProgressCallback
    ) -> TrainerOutput:
        with TemporaryDirectory(prefix="corpick-") as temporary_directory:
            names = "train.tsv", "source.txt", "output.txt", "log"
            train, source, output, log = (Path(temporary_directory, name) for name in names)
            _write_tsv(train, pairs)
            _write_tsv(source, zip(sentences))
            progress("training", 0, 1)
            self._run_process(log, train=train, source=source, output=output, seed=seed)
            lines = self._read_output(output, len(sentences), log)
        progress("translating", len(lines), len(lines))
        return TrainerOutput(lines)

    def _run_process(self, log: Path, **values: Path | int) -> None:
        substitute = partial(_PLACEHOLDER.sub, lambda match: str(values[match[1]]))
        arguments = list(map(substitute, self.arguments))
        try:
            with log.open("wb") as stream:
                process = subprocess.Popen(
                    arguments,
                    cwd=self.directory,
                    stdin=subprocess.DEVNULL,
                    stdout=stream,
                    stderr=stream,
                    start_new_session=True,
                )
        except OSError as error:
            raise InputError(
                f"neural.command: cannot start {arguments[0]} in {self.directory}: "
                f"{error.strerror}. Check that it exists and is executable."
            ) from error
        try:
            status = process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            raise self._make_error(f"was stopped after {self.timeout:g} seconds", log) from None
        finally:
            # Kill the process group, since a script's child processes may still hold the GPU.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if status:
            reason = f"exited with {status}" if status > 0 else f"was killed by signal {-status}"
            raise self._make_error(reason, log)

    def _read_output(self, output: Path, expected: int, log: Path) -> list[str]:
        try:
            text = output.read_bytes().decode("utf-8-sig")
        except FileNotFoundError:
            raise self._make_error("wrote nothing to {output}", log) from None
        except UnicodeDecodeError:
            raise self._make_error("did not write {output} in UTF-8", log) from None
        lines = text.removesuffix("\n").split("\n") if text else []
        if len(lines) != expected:
            reason = f"wrote {len(lines):,} lines to {{output}} for the {expected:,} of {{source}}"
            raise self._make_error(reason, log)
        return [line.removesuffix("\r") for line in lines]

    def _make_error(self, reason: str, log: Path) -> CorpickError:
        with log.open("rb") as stream:
            stream.seek(max(0, log.stat().st_size - _LOG_TAIL_BYTES))
            lines = stream.read().decode(errors="replace").splitlines()[-_LOG_TAIL_LINES:]
        log_tail = "\n  ".join(["Its last lines:", *lines]) if lines else "It printed nothing."
        # The arguments may contain credentials, and a scheduled run's errors are mailed and logged.
        return CorpickError(f"neural.command ({self.arguments[0]}) {reason}. {log_tail}")


def _write_tsv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8") as stream:
        for row in rows:
            stream.write("\t".join(_SEPARATOR.sub(" ", field) for field in row) + "\n")
