"""Where things are on disk."""

import os
from functools import cache
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
ASSETS = PACKAGE / "assets"
_PACKAGED_DASHBOARD = PACKAGE / "dashboard"


@cache  # a listing asks for each run
def _in_checkout() -> bool:
    return (PACKAGE.parent / "app.py").is_file() and not _PACKAGED_DASHBOARD.is_dir()


def _from_environment(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else None


def dashboard_folder() -> Path:
    """The folder that holds app.py and pages/."""
    return PACKAGE.parent if _in_checkout() else _PACKAGED_DASHBOARD


def _chosen() -> Path | None:
    """The user's folder, or a checkout's, holds both what is kept and what is cached."""
    return _from_environment("IRM_LAB_CACHE") or (
        PACKAGE.parent / "cache" if _in_checkout() else None
    )


def cache_folder() -> Path:
    """For what can be made again. The system may empty it."""
    return _chosen() or platformdirs.user_cache_path("irm-lab")


def home_folder() -> Path:
    """For runs, searches and data."""
    return _chosen() or _filled(cache_folder(), platformdirs.user_data_path("irm-lab"))


@cache
def _filled(old: Path, new: Path) -> Path:
    """Up to 6457fde, all of this was in the cache."""
    from irm_core.common.moving import move_over

    names = ["runs", "deleted", "tuning", "queue", "slurm", "arrays"]
    move_over(old, new, names if _from_environment("IRM_LAB_DATA") else [*names, "data"])
    return new


def followed(path: str) -> str:
    """Where a stored run's data is, if it has moved out of the cache since."""
    if _chosen() or not (given := Path(path)).is_relative_to(cache_folder()) or given.exists():
        return path
    return str(home_folder() / given.relative_to(cache_folder()))


def data_folder() -> Path:
    return _from_environment("IRM_LAB_DATA") or home_folder() / "data"
