"""A run as the JSON of its run.json, and back. docs/formats.md describes the format."""

import json
import math
from pathlib import Path
from typing import Any

from irm_core.common import checks
from irm_core.common.paths import followed
from irm_core.config import RunConfig
from irm_core.runs.run import HISTORY_FILE, SUMMARY_FILE, WEIGHTS_FILE, Run
from irm_core.scores.counts import Counts
from irm_core.scores.evaluation import score_from_dict
from irm_core.scores.shortcuts import TwoShortcutScore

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
_ALWAYS_IN_CONFIG = ("dataset", "method", "seed", "batch_size")


def summary_of(run: Run) -> dict[str, Any]:
    counts = run.score and run.score.counts
    return {
        "format": FORMAT,
        **{name: getattr(run, name) for name in _PLAIN_FIELDS},
        "config": run.config.to_dict(),
        "score": run.score.to_dict() if run.score else None,
        "counts": counts.to_dict() if counts else None,
        "drawn_betas": run.drawn_betas,
        "digests": run.digests,
    } | ({"pixel_range": run.pixel_range} if run.pixel_range else {})


def parse(contents: bytes) -> Any:
    return json.loads(contents, parse_constant=_finite, parse_float=_finite)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{SUMMARY_FILE} holds {checks.shown(text)}, which is no finite number")
    return number


def run_from(summary: dict[str, Any], folder: Path | None, shipped: bool) -> Run:
    if summary["format"] > FORMAT:
        raise ValueError(f"it has format {summary['format']}; upgrade IRM Lab to open it")
    for name, kind in _PLAIN_FIELDS.items():
        if not isinstance(summary[name], kind):
            raise ValueError(f"{name} in {SUMMARY_FILE} has the wrong type")
    if summary["status"] not in ("finished", "diverged"):
        raise ValueError(f"status in {SUMMARY_FILE} is neither finished nor diverged")
    for name in ("steps", "epochs", "train_seconds"):
        checks.number(name, summary[name], 0, 1e12)
    if lacking := [name for name in _ALWAYS_IN_CONFIG if name not in summary["config"]]:
        raise KeyError(lacking[0])
    values = summary["config"]
    if isinstance(values.get("data"), str):
        values = values | {"data": followed(values["data"])}
    config, score = RunConfig.from_record(values), None
    if config.train_betas is None and config.held_out is None:
        raise KeyError("train_betas")
    if summary["status"] == "finished":
        has_betas, counted = config.train_betas is not None, summary.get("counts")
        counts = None if counted is None else Counts.from_dict(counted, has_betas=has_betas)
        score = score_from_dict(summary["score"], has_betas=has_betas, counts=counts)
        if counts and counts.crossing:
            score = TwoShortcutScore.of_counts(counts)
    return Run(
        **{name: summary[name] for name in _PLAIN_FIELDS},
        config=config,
        score=score,
        drawn_betas=_checked_betas(summary.get("drawn_betas")),
        pixel_range=_checked_range(summary.get("pixel_range")),
        digests=_checked_digests(summary.get("digests")),
        folder=folder,
        cached=True,
        shipped=shipped,
    )


def _checked_betas(betas: Any) -> tuple[float, ...] | None:
    return tuple(checks.number("Each drawn β", beta, 0, 1) for beta in betas) if betas else None


def _checked_range(ends: Any) -> tuple[float, float] | None:
    if ends is None:
        return None
    black, white = (checks.number("Each end of pixel_range", end, -1e38, 1e38) for end in ends)
    if black >= white:
        raise ValueError(f"pixel_range in {SUMMARY_FILE} does not rise")
    return black, white


def _checked_digests(digests: Any) -> dict[str, str] | None:
    if digests is None:
        return None
    return {
        checks.choice("file", n, [HISTORY_FILE, WEIGHTS_FILE]): str(d) for n, d in digests.items()
    }
