"""The adapted preset: the quick one's values, fitted to another batch size."""

from collections.abc import Mapping
from typing import Any

from irm_core import methods
from irm_core.common.settings import rounded
from irm_core.penalties import MOST_MEMORY
from irm_core.scores.checkpoint import MAX_STEPS


def fitted(
    quick: Mapping[str, Any], method: type[methods.Method], size: int | str, largest: int
) -> dict[str, Any]:
    """The values that change. `largest` is the size of the largest training environment.

    A smaller batch sees as many examples as before, and a larger one takes as many steps.
    """
    tuned, batch = (
        min(n, largest) if isinstance(n, int) else largest for n in (quick["batch_size"], size)
    )
    if (ratio := batch / tuned) == 1:
        return {}
    steps, rule = quick.get("steps") or quick["epochs"] * (largest // tuned), method.batch_rule
    if ratio > 1:
        steps = max(round(steps * ratio ** rule.larger.get("steps", 0)), 1)
        return _scaled(quick, rule.larger, ratio) | {"steps": steps}
    values = _scaled(quick, rule.smaller, ratio)
    if "steps" in quick:
        values["steps"] = min(round(steps / ratio), MAX_STEPS)
    if methods.has_running_estimator(method) and ratio < rule.window:
        values["estimator"] = "running"
        values["settings"]["memory"] = min(round(1 - ratio / rule.window, 4), MOST_MEMORY)
    return values


def _scaled(values: Mapping[str, Any], powers: Mapping[str, float], ratio: float) -> dict[str, Any]:
    def of(own: Mapping[str, Any]) -> dict[str, float]:
        names = [name for name in powers if name in own]
        return {name: rounded(own[name] * ratio ** powers[name]) for name in names}

    return of(values) | {"settings": of(values["settings"])}
