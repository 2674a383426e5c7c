import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from vitalnotes.text.encoder import load_encoder

SCRIPT = """
import sys
from vitalnotes.errors import InputError
from vitalnotes.text.encoder import load_encoder
try:
    print(load_encoder(sys.argv[1], cache=None).fingerprint)
except InputError as error:
    print(error)
"""


@pytest.fixture
def hub(folder):
    """A local stand-in for the model hub, which has only `ward/tiny`."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file, known = folder / Path(self.path).name, self.path.startswith("/ward/tiny/")
            found = known and file.exists()
            body = file.read_bytes() if found else b""
            self.send_response(200 if found else 404)
            if not found and not server.mirror:
                self.send_header("X-Error-Code", "EntryNotFound" if known else "RepoNotFound")
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            server.asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.mirror = [], False
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def load_from(hub, name):
    settings = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(Path("hub").absolute()),
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    command = [sys.executable, "-c", SCRIPT, name]
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout.strip()


def test_an_encoder_is_downloaded_quietly_once_and_then_needs_no_network(hub, folder):
    fingerprint = load_encoder(str(folder), cache=None).fingerprint
    assert load_from(hub, "ward/tiny") == fingerprint
    assert all(path.startswith("/ward/tiny/resolve/") for path in hub.asked)
    hub.asked.clear()
    assert load_from(hub, "ward/tiny") == fingerprint
    assert hub.asked == []


def test_a_mirror_that_answers_a_bare_404_for_optional_files_serves_too(hub, folder):
    hub.mirror = True
    assert load_from(hub, "ward/tiny") == load_encoder(str(folder), cache=None).fingerprint


def test_an_encoder_that_cannot_be_had_is_asked_for_once_and_names_the_option(hub):
    assert load_from(hub, "ward/absent").startswith("--encoder ward/absent: it is not on this")
    assert len(hub.asked) == 1
