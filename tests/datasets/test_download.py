"""Downloads, against a server of our own on the loopback address."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cafabench import InputError
from cafabench.datasets.recipes.download import download

CONTENT = b"protein\tterm\n" * 20_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def answers(fresh_cache, monkeypatch):
    """What the server sends for each request in turn, always promising the whole file."""
    queue = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/owner/data.tsv" else 404)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(queue.pop(0))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("BENCH_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        yield queue
        server.shutdown()


def test_a_cut_connection_is_tried_again_and_the_file_then_kept(answers):
    answers += [CONTENT[:1000], CONTENT]
    assert download("owner/data.tsv", SHA256).read_bytes() == CONTENT
    assert download("owner/data.tsv", SHA256).read_bytes() == CONTENT and not answers


@pytest.mark.parametrize(
    ("answer", "message"), [(CONTENT[:1000], "Cannot get"), (CONTENT.upper(), "pinned checksum")], ids=["cut", "wrong"]
)
def test_a_bad_download_leaves_nothing(answers, fresh_cache, answer, message):
    answers += [answer] * 3
    with pytest.raises(InputError, match=message):
        download("owner/data.tsv", SHA256)
    assert not list((fresh_cache / "downloads").iterdir())


def test_a_folder_as_the_mirror(fresh_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_MIRROR", str(tmp_path))
    with pytest.raises(InputError, match="BENCH_MIRROR"):
        download("data.tsv", SHA256)
    (tmp_path / "data.tsv").write_bytes(CONTENT)
    assert download("data.tsv", SHA256).read_bytes() == CONTENT


def test_a_host_that_never_answers_is_given_up_on(fresh_cache, monkeypatch):
    monkeypatch.setattr("cafabench.datasets.recipes.download.TIMEOUT", 0.05)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("BENCH_MIRROR", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(InputError, match="Timeout"):
            download("owner/data.tsv", SHA256)
