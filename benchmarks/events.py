"""Metrics from Spark's event log."""

import json
from pathlib import Path


def build_log_overrides(directory: Path) -> list[str]:
    """Return the setting overrides that make a run write its event log to `directory`."""
    properties = {
        "enabled": "true",
        "dir": directory.as_uri(),
        "compress": "false",
        "rolling.enabled": "false",
    }
    return [f"spark.spark.eventLog.{key}={value}" for key, value in properties.items()]


class EventLog:
    """The event log of the latest run that logged to `directory`."""

    def __init__(self, directory: Path) -> None:
        self.job_count, self.shuffled_bytes, self._parallel_intervals = 0, 0, []
        with max(directory.glob("local-*")).open("rb") as log:
            for line in log:
                self.job_count += b"SparkListenerJobStart" in line[:40]
                if b"SparkListenerTaskEnd" in line[:40]:
                    metrics = json.loads(line).get("Task Metrics", {})
                    written = metrics.get("Shuffle Write Metrics", {})
                    self.shuffled_bytes += written.get("Shuffle Bytes Written", 0)
                if b"SparkListenerStageCompleted" in line[:45]:
                    stage = json.loads(line)["Stage Info"]
                    if stage["Number of Tasks"] > 1:
                        self._parallel_intervals.append(
                            (stage["Submission Time"], stage["Completion Time"])
                        )

    def count_parallel_seconds(self, start: float, end: float) -> float:
        """Return the seconds between `start` and `end` in which a multi-task stage was running."""
        total = 0.0
        for stage_start, stage_end in sorted(self._parallel_intervals):
            stage_start, stage_end = max(start, stage_start / 1000), min(end, stage_end / 1000)
            if stage_end > stage_start:
                total, start = total + stage_end - stage_start, stage_end
        return total
