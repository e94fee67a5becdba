"""Things that a config names: ours, and those that a user adds."""

import re
from typing import Protocol, TypeVar

from irm_core.common import checks
from irm_core.common.errors import InputError


class Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=Named)


class Registry(dict[str, T]):
    def __init__(self, kind: str, *built_in: T) -> None:
        self.kind, self.built_in = kind, {entry.name: entry for entry in built_in}
        super().__init__(self.built_in)

    def add(self, entry: T, owner: str) -> None:
        """Add a user's entry, or replace an earlier version of it. Messages call it `owner`."""
        name = getattr(entry, "name", None)
        if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
            raise InputError(
                f"{owner} needs a name of up to 40 lower-case letters, digits and dashes, "
                f'such as name = "my-{self.kind}"; got {checks.shown(name)}.'
            )
        if name in self.built_in:
            raise InputError(f"{owner} takes the name of the built-in {name}. Choose another.")
        self[name] = entry

    def named(self, name: str) -> T:
        return self[checks.choice(self.kind, name, self)]
