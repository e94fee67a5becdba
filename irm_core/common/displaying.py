"""How a result shows itself in `print`, in a notebook and as a chart."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def _displays() -> ModuleType:
    # By name, because tables and charts are built on results, and not the other way round.
    return import_module("irm_core.exports.displays")


class Displayed:
    """`exports.displays` has the table and the chart of each subclass that is below it."""

    if TYPE_CHECKING:

        @property
        def headline(self) -> str: ...

    def __str__(self) -> str:
        return _displays().as_text(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.headline}>"

    def _repr_html_(self) -> str:
        return _displays().as_html(self)

    def plot(self) -> "Figure":
        """The dashboard's own chart of this result, as a Plotly figure."""
        return _displays().chart(self)
