"""The mean accuracy with the groups weighted as in training."""

from collections.abc import Mapping, Sequence
from typing import Any

from irm_core.common import InputError, checks
from irm_core.scores import cells as sums
from irm_core.scores.cells import Cell
from irm_core.scores.judgement import Estimate
from irm_core.tables import listed
from irm_core.tables.cells import spelling_key


def weighted(cells: Sequence[Cell], shares: Mapping[Any, float]) -> tuple[Estimate, str]:
    """Shares are by (label, group), by "label,group" or by group. Also a note on what they omit."""
    parts = {_key(f"{cell.label},{cell.group}"): [cell] for cell in cells}
    parts = {_key(group): own for group, own in sums.by_group(cells).items()} | parts
    terms, seen = [], set[Cell]()
    for given, share in shares.items():
        name = ",".join(map(str, given)) if isinstance(given, tuple) else str(given)
        weight = checks.number(f"The training share of {checks.shown(name)}", share, 0, 1e15)
        if not (part := parts.get(_key(name))):
            raise InputError(
                f"A training share is given for {checks.shown(name)}, but no row is in that group. "
                f"Choose from: {listed([f'{cell.label},{cell.group}' for cell in cells])}."
            )
        if seen.intersection(part):
            raise InputError(f"The training shares count {checks.shown(name)} twice.")
        seen.update(part)
        terms.append((weight, sums.pooled(part)))
    if not (total := sum(weight for weight, _ in terms)):
        raise InputError("At least one training share must be above 0.")
    others = [f"{cell.label},{cell.group}" for cell in cells if cell not in seen]
    note = f"The weighted mean leaves out {listed(others)}, for which no training share is given."
    return Estimate.of_sum([(weight / total, t) for weight, t in terms]), note * bool(others)


def _key(name: str) -> tuple[str, ...]:
    return tuple(map(spelling_key, name.split(",")))
