"""A trainer for `neural.command`: it learns the toy language word by word, and can be made to fail.

Each call is logged in calls.jsonl. If fault.txt contains "N fault", the call after the Nth fails.
"""

import json
import random
import sys
import time
from pathlib import Path

_ARGUMENTS = ["{train}", "{source}", "{output}", "{seed}", "--key=SECRET"]
TRAINER_OVERRIDE = "neural.command=" + json.dumps([sys.executable, "-S", "trainer.py", *_ARGUMENTS])


def install_trainer(project):
    (project.directory / "trainer.py").write_text(Path(__file__).read_text())
    return project


def drain_call_log(project):
    """Return the pairs and the seed of each logged call, and clear the log."""
    log = project.directory / "calls.jsonl"
    lines = log.read_text().splitlines() if log.exists() else []
    log.write_text("")
    return [([*map(tuple, pairs)], seed) for pairs, seed in map(json.loads, lines)]


def main(train_path, source_path, output_path, seed, _):
    pairs = [line.split("\t") for line in Path(train_path).read_text().splitlines()]
    with Path("calls.jsonl").open("a+") as log:
        log.seek(0)
        call_count = len(log.readlines())
        log.write(json.dumps([pairs, int(seed)]) + "\n")
    fault_index, fault_name = (
        Path("fault.txt").read_text().split() if Path("fault.txt").exists() else (-1, "")
    )
    fault = fault_name if int(fault_index) == call_count else ""
    if fault == "crash":
        sys.exit("out of memory")
    time.sleep(60 if fault == "hang" else 0)
    lexicon = dict(link for pair in pairs for link in zip(*map(str.split, pair), strict=False))
    rng, lines = random.Random(seed), Path(source_path).read_text().splitlines()
    with Path(output_path).open("w") as stream:
        for line in lines[fault == "short" :]:
            words = (
                lexicon.get(word, word) if rng.random() > 0.02 else word for word in line.split()
            )
            stream.write(" ".join(words) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
