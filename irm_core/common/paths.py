"""Where things are on disk."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
ASSETS = PACKAGE / "assets"
_PACKAGED_DASHBOARD = PACKAGE / "dashboard"


def _in_checkout() -> bool:
    return (PACKAGE.parent / "app.py").is_file() and not _PACKAGED_DASHBOARD.is_dir()


def _from_environment(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else None


def dashboard_folder() -> Path:
    """The folder that holds app.py and pages/."""
    return PACKAGE.parent if _in_checkout() else _PACKAGED_DASHBOARD


def cache_folder() -> Path:
    if chosen := _from_environment("IRM_LAB_CACHE"):
        return chosen
    return PACKAGE.parent / "cache" if _in_checkout() else platformdirs.user_cache_path("irm-lab")


def data_folder() -> Path:
    return _from_environment("IRM_LAB_DATA") or cache_folder() / "data"
