"""Things that a config names: ours, and those that a user adds."""

import logging
import re
from collections.abc import Iterable
from typing import Protocol, TypeVar

from irm_core.common import checks
from irm_core.common.errors import InputError


class Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=Named)

logger = logging.getLogger(__name__)


class Registry(dict[str, T]):
    def __init__(self, kind: str, *built_in: T, newer: Iterable[T] = ()) -> None:
        """A user's entry may have had the name of a `newer` one first, and so may keep it."""
        self.kind, self.reserved = kind, tuple(entry.name for entry in built_in)
        self.built_in = {entry.name: entry for entry in (*built_in, *newer)}
        super().__init__(self.built_in)

    def add(self, entry: T, owner: str) -> None:
        """Add a user's entry, or replace an earlier version of it. Messages call it `owner`."""
        name = getattr(entry, "name", None)
        if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
            raise InputError(
                f"{owner} needs a name of up to 40 lower-case letters, digits and dashes, "
                f'such as name = "my-{self.kind}"; got {checks.shown(name)}.'
            )
        if name in self.reserved:
            raise InputError(f"{owner} takes the name of the built-in {name}. Choose another.")
        if self.is_ours(name):
            logger.warning("%s takes the place of the built-in %s %s.", owner, self.kind, name)
        self[name] = entry

    def is_ours(self, name: str) -> bool:
        return name in self.built_in and self[name] is self.built_in[name]

    def named(self, name: str) -> T:
        return self[checks.choice(self.kind, name, self)]
