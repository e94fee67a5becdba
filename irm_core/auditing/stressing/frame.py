"""A stress test for Python: a DataFrame that shows itself as the other results do."""

from typing import Any

import pandas as pd

from irm_core.auditing.stressing.result import Stress


class StressFrame(pd.DataFrame):
    """Whatever is derived from it is a plain DataFrame."""

    _metadata = ["result"]  # noqa: RUF012 (pandas' own way to declare an attribute)
    result: Stress

    @classmethod
    def of(cls, result: Stress) -> "StressFrame":
        frame = cls(result.to_json())
        frame.result = result
        return frame

    @property
    def headline(self) -> str:
        return self.result.headline

    def __repr__(self) -> str:
        return f"{self.headline}\n\n{super().__repr__()}"

    def _repr_html_(self) -> str:
        return self.result._repr_html_()

    @property
    def plot(self) -> Any:
        return _Plots(self)


class _Plots(pd.plotting.PlotAccessor):
    """Without arguments it gives the page's chart, and with any, what pandas gives."""

    def __init__(self, frame: StressFrame) -> None:
        super().__init__(frame)
        self.result = frame.result

    def __call__(self, *args: Any, **options: Any) -> Any:
        return super().__call__(*args, **options) if args or options else self.result.plot()
