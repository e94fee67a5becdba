"""A column that a scan tries: one of the table's own, or one that it adds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from irm_core.auditing import grouping
from irm_core.auditing.grouping import Grouping
from irm_core.auditing.result import Origin
from irm_core.common.lazy import Floats
from irm_core.tables import Table


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    origin: Origin
    groups_of: Callable[[Table], Grouping]
    """It makes the same groups of other rows too, such as the training rows."""
    numbers_of: Callable[[Table], Floats] | None = None
    text_column: str | None = None
    word: str | None = None
    model_labelled: bool = False
    tries: int = 1
    """How many ways of grouping it were tried, of which this is the clearest."""

    @classmethod
    def measured(
        cls, name: str, origin: Origin, of: Callable[[Table], Floats], table: Table, **more: Any
    ) -> Candidate:
        """In bins that suit this table."""
        known = (numbers := of(table))[~np.isnan(numbers)]
        values = np.unique(known)
        is_many = len(values) > grouping.FEW_NUMBERS
        edges = grouping.round_quantiles(known) if is_many else values[1:].tolist()
        return cls(name, origin, lambda own: grouping.in_bins(name, of(own), edges), of, **more)

    def crossed_with(self, other: Candidate) -> Candidate:
        name = f"{self.name} × {other.name}"

        def groups_of(table: Table) -> Grouping:
            both = (own.groups_of(table).with_missing().values for own in (self, other))
            return Grouping(name, grouping.crossed(*both))

        model_labelled = self.model_labelled or other.model_labelled
        return Candidate(name, Origin.PAIR, groups_of, model_labelled=model_labelled)
