"""moto's S3 server on loopback, behind a proxy that checks permissions and injects faults."""

import http.client
import logging
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

HOST = "127.0.0.1"
DROP = None


def build_error_response(status, code):
    return status, [], f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode()


ACCESS_DENIED = build_error_response(403, "AccessDenied")


class S3Request:
    def __init__(self, port, method, target, headers, body):
        self._port, self._target, self._body = port, target, body
        self.method, self.headers = method, headers
        self.key = unquote(urlsplit(target).path).removeprefix("/bucket").removeprefix("/")
        self.list_prefix = parse_qs(urlsplit(target).query).get("prefix", [None])[0]

    def send_upstream(self):
        """Send the request to moto, and return the response's status, headers and body."""
        connection = http.client.HTTPConnection(HOST, self._port)
        connection.request(self.method, self._target, self._body, self.headers)
        with connection.getresponse() as response:
            return response.status, response.getheaders(), response.read()


class S3Proxy(ThreadingHTTPServer):
    key, secret, token = "made-up-access-key", "made-up-secret-7c1f", None
    prefix = ""
    """The prefix of the object keys that the user may access."""
    forward_request = staticmethod(S3Request.send_upstream)
    """Returns the response, or DROP to close the connection. Tests replace it to inject faults."""

    def __init__(self, port):
        super().__init__((HOST, 0), _Handler)
        self.upstream_port, self.url = port, f"http://{HOST}:{self.server_port}"

    def build_response(self, request):
        key_match = re.search(r"Credential=([^/]+)", request.headers.get("authorization", ""))
        token = request.headers.get("x-amz-security-token") or None
        if (key_match and key_match[1], token) != (self.key, self.token):
            return ACCESS_DENIED
        if not (request.list_prefix or request.key).startswith(self.prefix):
            return ACCESS_DENIED
        return self.forward_request(request)

    def move_keys_to_profile(self, monkeypatch, directory):
        keys = f"aws_access_key_id={self.key}\naws_secret_access_key={self.secret}\n"
        (directory / "profiles").write_text(f"[etl]\n{keys}")
        monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(directory / "profiles"))
        monkeypatch.setenv("AWS_PROFILE", "etl")
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        headers.pop("expect", None)
        body = self.rfile.read(int(headers.get("content-length", 0)))
        response = self.server.build_response(
            S3Request(self.server.upstream_port, self.command, self.path, headers, body)
        )
        self.close_connection = True
        if response is DROP:
            return
        status, headers, body = response
        with suppress(ConnectionError):
            self.send_response_only(status)
            for name, value in headers or [("Content-Length", len(body)), ("Connection", "close")]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_PUT = do_POST = do_DELETE = do_GET


@contextmanager
def start_s3_server():
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    moto = ThreadedMotoServer(HOST, 0, verbose=False)
    moto.start()
    port = moto.get_host_and_port()[1]
    # All moto servers in a process share their state.
    S3Request(port, "POST", "/moto-api/reset", {}, b"").send_upstream()
    auth_headers = {
        "authorization": "AWS4-HMAC-SHA256 Credential=any/20200101/us-east-1/s3/aws4_request"
    }
    assert S3Request(port, "PUT", "/bucket", auth_headers, b"").send_upstream()[0] == 200
    with S3Proxy(port) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
            moto.stop()
