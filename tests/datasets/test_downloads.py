"""Downloads, against a mock server on loopback."""

import dataclasses
import hashlib
import io
import os
import socket
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from irm_core.common.errors import IrmLabError
from irm_core.datasets.downloads import DOWNLOADS
from irm_core.progress import Cancelled
from tests.commands import irm_lab
from tests.datasets import made_up


class Host(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(403 if self.server.fault == "forbidden" else 200)
        self.send_header("Content-Length", str(len(self._body())))
        self.send_header("ETag", '"abc"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()

    def do_GET(self):
        self.server.requests += 1
        self.server.asked = self.path, self.headers["Authorization"]
        self.do_HEAD()
        stalls = self.server.fault == "stall" or self.server.requests <= self.server.stalls
        cut = stalls or self.server.fault == "broken"
        self.wfile.write(self._body()[:100] if cut else self._body())
        if stalls:
            self.server.released.wait(60)

    def _body(self):
        whole = self.server.body
        faulty = {"page": b"<html>Quota</html>", "half": whole[:500], "altered": whole[:-1] + b"x"}
        return faulty.get(self.server.fault, whole)

    def log_message(self, *arguments):
        pass


def loopback_only(name, *arguments, resolve=socket.getaddrinfo, **options):
    if name != "127.0.0.1":
        pytest.fail(f"A test tried to reach {name}.")
    return resolve(name, *arguments, **options)


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Both downloads point here, and expect a small archive of CIFAR-10."""
    contents = io.BytesIO()
    with tarfile.open(fileobj=contents, mode="w:gz") as archive:
        archive.add(made_up.cifar(tmp_path / "batches"), "cifar-10-batches-bin")
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.body, server.fault, server.requests = contents.getvalue(), None, 0
        server.released, server.stalls = threading.Event(), 0
        url = f"http://127.0.0.1:{server.server_port}"
        known = {"size": len(server.body), "sha256": hashlib.sha256(server.body).hexdigest()}
        for key, place in (("cifar-10", {"url": url}), ("weights", {})):
            monkeypatch.setitem(
                DOWNLOADS, key, dataclasses.replace(DOWNLOADS[key], **known, **place)
            )
        for variable in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(variable, "127.0.0.1")
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("HF_TOKEN", "made-up")
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
        monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def files_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("key", "fault", "cause"),
    [
        ("cifar-10", "forbidden", "403"),
        ("cifar-10", "stall", "timed out"),
        ("cifar-10", "broken", "Connection broken"),
        ("cifar-10", "page", "does not match"),
        ("cifar-10", "half", "does not match"),
        ("cifar-10", "altered", "does not match"),
        ("weights", "forbidden", "403"),
        ("weights", "page", "does not match"),
    ],
)
def test_a_failure_names_its_cause_leaves_nothing_and_can_be_retried(host, data, key, fault, cause):
    host.fault, download = fault, DOWNLOADS[key]
    impatient = dataclasses.replace(download, patience=0.1) if fault == "stall" else download
    with pytest.raises(IrmLabError, match=cause):
        impatient.fetch()
    assert files_in(data) == []
    host.fault = None
    download.fetch()
    assert files_in(data) == [download.path.name] and download.path.read_bytes() == host.body


def test_a_download_gets_over_a_stall(host, data):
    host.stalls, shares = 1, []
    dataclasses.replace(DOWNLOADS["cifar-10"], patience=0.3).fetch(lambda p: shares.append(p.share))
    assert DOWNLOADS["cifar-10"].path.read_bytes() == host.body
    assert host.requests >= 2 and shares[-1] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no umask")
@pytest.mark.parametrize("key", DOWNLOADS)
def test_a_download_has_the_mode_of_any_new_file(host, key):
    usual = os.umask(0o007)
    try:
        DOWNLOADS[key].fetch()
    finally:
        os.umask(usual)
    assert DOWNLOADS[key].path.stat().st_mode & 0o777 == 0o660


def test_the_weights_follow_hugging_faces_settings_and_one_commit(host, monkeypatch):
    weights = DOWNLOADS["weights"]
    with monkeypatch.context() as patch, pytest.raises(IrmLabError, match="HF_HUB_OFFLINE"):
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        weights.fetch()
    assert host.requests == 0
    weights.fetch()
    place = f"/{weights.repository}/resolve/{weights.revision}/model.safetensors"
    assert host.asked == (place, "Bearer made-up") and len(weights.revision) == 40


def test_cancelling_leaves_nothing(host, data):
    def cancel(progress):
        if progress.done:
            raise Cancelled

    with pytest.raises(Cancelled):
        DOWNLOADS["cifar-10"].fetch(cancel)
    assert files_in(data) == []


def test_a_users_file_is_never_replaced(host, data):
    DOWNLOADS["weights"].path.write_bytes(b"mine")
    with pytest.raises(IrmLabError, match="Move it away"):
        DOWNLOADS["weights"].fetch()
    assert DOWNLOADS["weights"].path.read_bytes() == b"mine"


def test_a_download_happens_only_on_request_and_once(host, weights):
    assert irm_lab("train", "--dataset", "cifar-mnist").status == 2
    assert "irm-lab data --download cifar-10" in irm_lab("data", "cifar-mnist").out
    assert host.requests == 0
    for _ in range(2):
        assert "CIFAR-10 (0 MB)" in irm_lab("data", "--download", "cifar-10").err
    assert host.requests == 1
    assert irm_lab("data", "cifar-mnist", "--prepare", "--json").json[0]["ready"]


def test_the_listing_says_why_where_and_how(data):
    made_up.tree(data / "folder")
    listing = irm_lab("data")
    blocks = {block.partition(":")[0]: block for block in listing.out.split("\n\n")}
    assert listing.status == 0 and blocks["colored-fmnist"].startswith("colored-fmnist: ready")
    assert all(part in blocks["pacs"] for part in ("not ready", "Get it", "art_painting/dog"))
    assert all(part in blocks["folder"] for part in ("30 images", "--download weights", "untuned"))
    assert "CIFAR-10 (170 MB)" in listing.out
    assert irm_lab("data", "--download", "pacs").status == 2
