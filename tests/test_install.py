"""The package works outside its checkout, from a wheel and from a git URL, with no network."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import urllib.request
import venv
import zipfile
from pathlib import Path

import psutil
import pytest

from tests.commands import ROOT, TINY, wait_for
from tests.execution.test_slurm import free_port

# Loaded into the installed copy's Python: any connection beyond this machine is an error.
NO_NETWORK = """
import sys

def refuse(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        assert arguments[1][0] in ("127.0.0.1", "::1"), f"connected to {arguments[1]}"
    if event == "socket.getaddrinfo":
        assert arguments[0] in ("127.0.0.1", "::1", "localhost"), f"looked up {arguments[0]}"

sys.addaudithook(refuse)
"""
OPEN_EVERY_PAGE = """
from streamlit.testing.v1 import AppTest
from irm_core.common import paths

folder = paths.dashboard_folder()
app = AppTest.from_file(folder / "app.py", default_timeout=120)
for page in [folder / "app.py", *sorted(folder.glob("pages/*.py"))]:
    if page.name != "app.py":
        app.switch_page(f"pages/{page.name}")
    assert not app.run().exception, (page, app.exception)
print(folder, paths.cache_folder(), sep="\\n")
"""


def output_of(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    folder = tmp_path_factory.mktemp("source")
    for name in output_of("git", "ls-files", "-z", "-co", "--exclude-standard", folder=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "test"]):
        output_of("git", *words, folder=folder)
    return folder


def new_environment(folder):
    """A virtual environment that borrows this one's libraries, but not its editable install."""
    venv.create(folder)
    places = sysconfig.get_paths("venv", vars={"base": str(folder), "platbase": str(folder)})
    packages = Path(places["purelib"])
    (packages / "no_network.py").write_text(NO_NETWORK)
    (packages / "borrowed.pth").write_text(
        "\n".join([*site.getsitepackages(), "import no_network"])
    )
    return Path(places["scripts"])


def answers(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            return response.status == 200
    except OSError:
        return False


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {entry.filename: entry.CRC for entry in archive.infolist()}


def test_an_installed_copy_trains_and_serves(repository, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    build = ["-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path / "built"]
    output_of(sys.executable, *build, folder=repository)
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    from_git = ["-m", "pip", "wheel", *offline, f"git+{repository.as_uri()}"]
    output_of(sys.executable, *from_git, folder=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert contents(wheel) == contents(tmp_path / "built" / wheel.name)

    scripts = new_environment(tmp_path / "environment")
    install = ["-m", "pip", "install", *offline, "--ignore-installed", "--no-compile", wheel]
    output_of(scripts / "python", *install, folder=tmp_path)

    if sys.platform == "linux":
        monkeypatch.delenv("IRM_LAB_CACHE")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cleaned"))
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user"))
    cache = os.environ.get("IRM_LAB_CACHE", tmp_path / "user" / "irm-lab")
    run = json.loads(output_of(scripts / "irm-lab", "train", *TINY, "--json", folder=tmp_path))
    assert (Path(cache) / "runs" / run["id"]).is_dir()

    dashboard = output_of(scripts / "python", "-c", OPEN_EVERY_PAGE, folder=tmp_path).split("\n")[
        -3
    ]
    assert Path(dashboard).is_relative_to(tmp_path / "environment")

    port = free_port()
    command = [scripts / "irm-lab", "app", "--server.port", str(port), "--server.headless", "true"]
    server = psutil.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    try:
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/_stcore/health"))
        sockets = server.net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    finally:
        server.terminate()
        server.wait(60)
