"""The core's messages in a page's words.

A message gives its advice in plain words, and then any flag or command in brackets, such as
"leave it out (--drop NAME)". A page names the control in its place, if it has one.
"""

import re

from irm_core.auditing.options import Options
from irm_core.config import FIELDS
from irm_core.config.fields import declared

AUDIT_TITLES = {name: field.title for name, field in declared(Options).items()}
AUDIT_TITLES["each"] = "A result for each"

_CONTROLS = {field.flag: field.title for field in (*FIELDS.values(), *declared(Options).values())}
_CONTROLS["--each"] = AUDIT_TITLES["each"]
del _CONTROLS["--data"]  # its control is called Table or Folder, and the message says which

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
BRACKETS = re.compile(rf" \((?:irm-lab |--)(?:{_QUOTED}|[^()'\"])*\)")
# The messages of runs that older versions stored have bare flags.
_BARE = re.compile(r"(?<= )--[a-z-]+")


def in_page_words(message: str) -> str:
    def controls(brackets: re.Match[str]) -> str:
        flags = re.findall(r"--[a-z-]+", re.sub(_QUOTED, "", brackets[0]))
        titles = [f"“{_CONTROLS[flag]}”" for flag in flags if flag in _CONTROLS]
        is_command = brackets[0].startswith(" (irm-lab")
        return f" (see {' or '.join(titles)})" if titles and not is_command else ""

    def control(flag: re.Match[str]) -> str:
        return f"“{_CONTROLS[flag[0]]}”" if flag[0] in _CONTROLS else flag[0]

    return _BARE.sub(control, BRACKETS.sub(controls, message))
