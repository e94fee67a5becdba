"""Settings that a method or a recipe declares for itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar, overload

from irm_core.common import checks

Value = bool | int | float | str
T = TypeVar("T", bool, int, float, str)


@dataclass(frozen=True)
class Range:
    """Where `irm-lab tune` looks for a number."""

    low: float
    high: float
    log: bool = True


Search = Range | Sequence[Value]


def rounded(value: float) -> float:
    """To three significant digits, so that a computed value reads well in a command."""
    return float(f"{value:.3g}")


class Setting(Generic[T]):
    """A class attribute that reads, on an instance, as the value in that run's config.

    The default's type is the setting's type, so write `1.0` for a real number. An `optional`
    setting is off at its default, and then stays out of the resolved config and the run's id.
    """

    name: str

    def __init__(
        self,
        default: T,
        help: str,
        *,
        low: float = 0,
        high: float = 1e12,
        choices: Sequence[str] = (),
        search: Search | None = None,
        optional: bool = False,
    ) -> None:
        self.default: T = default
        self.help = help
        self.low, self.high, self.choices = low, high, choices
        self.search, self.optional = search, optional

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: Any, owner: type) -> Self | T:
        return self if instance is None else instance.config.settings.get(self.name, self.default)

    def checked(self, value: object) -> Value:
        match self.default:
            case bool():
                return checks.switch(self.name, value)
            case int():
                return checks.whole(self.name, value, int(self.low), int(self.high))
            case float():
                return checks.number(self.name, value, self.low, self.high)
        return checks.choice(self.name, value, self.choices or [self.default])


def declared_by(*owners: type) -> dict[str, Setting[Any]]:
    """The settings of these classes, inherited ones included."""
    return {
        name: value
        for owner in owners
        for base in reversed(owner.__mro__)
        for name, value in vars(base).items()
        if isinstance(value, Setting)
    }
