import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from irm_core import Store, datasets, methods
from irm_core.config import plugins
from irm_core.models.kinds import NETWORKS

# Tests run side by side, one on each core. This is set before any of them imports torch.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slurm", action="store_true", help="start a SLURM cluster on loopback")
    parser.addoption("--slow", action="store_true", help="also test accuracy, and kill processes")


def pytest_collection_modifyitems(config, items):
    # The slowest go first, so that no core is left with one at the end.
    items.sort(key=lambda item: item.path.name not in ("test_install.py", "test_standin.py"))
    for name in (name for name in ("slurm", "slow") if not config.getoption(name)):
        for item in items:
            if item.get_closest_marker(name):
                item.add_marker(pytest.mark.skip(reason=f"runs only with --{name}"))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Every test gets an empty cache, and so do the processes that it starts."""
    folder = tmp_path / "cache"
    monkeypatch.setenv("IRM_LAB_CACHE", str(folder))
    monkeypatch.delenv("IRM_LAB_DATA", raising=False)
    return folder


@pytest.fixture
def store(cache):
    return Store()


@pytest.fixture(autouse=True)
def no_plugins(monkeypatch):
    """Plugins that one test loads are gone for the next."""
    monkeypatch.setattr(plugins, "_loaded", [])
    yield
    for registry in (methods.METHODS, datasets.DATASETS, NETWORKS):
        registry.clear()
        registry.update(registry.built_in)


def pytest_collection_finish():
    # Or every full collection of garbage walks all of torch and pandas.
    gc.freeze()
