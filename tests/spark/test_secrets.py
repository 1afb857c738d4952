"""No value under `[spark]` reaches the JVM's command line, and no secret its event log."""

import json
import os
import subprocess
import sys

import pytest

LAUNCH = """
import json, sys, psutil
from corpick.spark.session import start_spark
properties = json.load(sys.stdin)
context = start_spark(properties)
system = context._jvm.System
print(json.dumps({
    "command_lines": [child.cmdline() for child in psutil.Process().children(recursive=True)],
    "launch_properties": {name: system.getProperty(name) for name in sys.argv[1:]},
    "max_heap_bytes": context._jvm.Runtime.getRuntime().maxMemory(),
}))
context.stop()
"""


@pytest.mark.spark
def test_secrets_reach_the_jvm_but_not_its_command_line_or_event_log(tmp_path):
    secrets = {
        "spark.hadoop.fs.s3a.secret.key": "hunter2 =:#\\ü😀",
        "spark.hadoop.fs.azure.account.key.account": "hunter2",
    }
    properties = secrets | {
        "spark.master": "local[1]",
        "spark.driver.memory": "600m",
        "spark.driver.extraJavaOptions": '-Ddb.password="hunter2 b"',
        "spark.eventLog.enabled": "true",
        "spark.eventLog.compress": "false",
        "spark.eventLog.dir": str(tmp_path),
    }
    (tmp_path / "spark-defaults.conf").write_text("spark.site.default kept\n")
    expected = secrets | {"db.password": "hunter2 b", "spark.site.default": "kept"}
    output = subprocess.check_output(
        [sys.executable, "-c", LAUNCH, *expected],
        input=json.dumps(properties).encode(),
        env=os.environ | {"SPARK_CONF_DIR": str(tmp_path)},
    )
    jvm = json.loads(output)
    assert jvm["launch_properties"] == expected and jvm["max_heap_bytes"] <= 600 << 20
    assert "SparkSubmit" in str(jvm["command_lines"]) and "hunter2" not in str(jvm["command_lines"])
    event_log = "".join(path.read_text() for path in tmp_path.rglob("events_*"))
    assert "fs.azure.account.key" in event_log and "hunter2" not in event_log
