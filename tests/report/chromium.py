"""Headless Chromium, driven through a pipe with the DevTools protocol."""

import json
import os
import subprocess
from contextlib import contextmanager

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --hide-scrollbars
--remote-debugging-pipe""".split()  # noqa: SIM905
PIPE_REDIRECTION = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
"""Chromium reads its commands from descriptor 3, and writes responses to 4."""


class Tab:
    def __init__(self, process):
        self._process, self._buffer, self._message_id, self._session = process, b"", 0, {}
        self._frame = self.send_command("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.send_command(
            "Target.attachToTarget", targetId=self._frame, flatten=True
        )

    def send_command(self, method, **params):
        self._message_id += 1
        message = {"id": self._message_id, "method": method, "params": params} | self._session
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (response := self._read_message()).get("id") != self._message_id:
            pass
        assert "error" not in response, response
        return response["result"]

    def _read_message(self):
        while b"\0" not in self._buffer:
            chunk = self._process.stdout.read1()
            assert chunk, "Chromium has exited"
            self._buffer += chunk
        message, _, self._buffer = self._buffer.partition(b"\0")
        return json.loads(message)

    def load_page(self, page, width=1280, media="screen", scheme="light"):
        self.resize_viewport(width)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.send_command("Emulation.setEmulatedMedia", media=media, features=features)
        self.send_command("Page.setDocumentContent", frameId=self._frame, html=page)

    def resize_viewport(self, width):
        screen = {"height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.send_command("Emulation.setDeviceMetricsOverride", width=width, **screen)

    def evaluate_script(self, script):
        """Return the value of the JavaScript `script`, which may call `all(selector)`."""
        script = f"{{ const all = (query) => [...document.querySelectorAll(query)]; {script} }}"
        response = self.send_command("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in response, response
        return response["result"].get("value")


@contextmanager
def open_tab(chromium, profile):
    root_flags = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [
        "sh",
        "-c",
        PIPE_REDIRECTION,
        "sh",
        chromium,
        *FLAGS,
        *root_flags,
        f"--user-data-dir={profile}",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()
