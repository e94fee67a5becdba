"""A run as the JSON of its run.json, and back. docs/store.md describes the format."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from irm_core.config import RunConfig
from irm_core.evaluation import score_from_dict
from irm_core.run import SUMMARY_FILE, Run

FORMAT = 1

_PLAIN_FIELDS: dict[str, type | tuple[type, ...]] = {
    "id": str,
    "status": str,
    "message": str,
    "steps": int,
    "epochs": (int, float),
    "penalty_starts": (int, type(None)),
    "selected_step": (int, type(None)),
    "train_seconds": (int, float),
    "created": str,
    "revisions": dict,
    "architecture": dict,
    "machine": dict,
}


def summary_of(run: Run) -> dict[str, Any]:
    return {
        "format": FORMAT,
        **{name: getattr(run, name) for name in _PLAIN_FIELDS},
        "config": run.config.to_dict(),
        "score": run.score.to_dict() if run.score else None,
    }


def run_from(summary: dict[str, Any], folder: Path | None, shipped: bool) -> Run:
    if summary["format"] > FORMAT:
        raise ValueError(f"it has format {summary['format']}; upgrade IRM Lab to open it")
    for name, kind in _PLAIN_FIELDS.items():
        if not isinstance(summary[name], kind):
            raise ValueError(f"{name} in {SUMMARY_FILE} has the wrong type")
    if summary["status"] not in ("finished", "diverged"):
        raise ValueError(f"status in {SUMMARY_FILE} is neither finished nor diverged")
    return Run(
        **{name: summary[name] for name in _PLAIN_FIELDS},
        config=RunConfig.from_record(summary["config"]),
        score=score_from_dict(summary["score"]) if summary["status"] == "finished" else None,
        folder=folder,
        cached=True,
        shipped=shipped,
    )
