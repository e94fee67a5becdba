"""irm-lab doctor."""

import textwrap

import typer

from irm_core.cli import flags, output
from irm_core.training import checkup

WIDTH = 100


def doctor(as_json: flags.Json = False) -> None:
    """Check the installation, the GPU and the cache, and say what to do about any problem."""
    found = checkup.doctor()
    if as_json:
        output.print_json(found.to_json())
    else:
        _print(found)
    if not found.can_train:
        raise typer.Exit(1)


def _print(found: checkup.Checkup) -> None:
    versions = {name: version for name, version in found.versions.items() if version}
    device = f"{found.device} ({found.hardware}). " if found.device else ""
    times = ", ".join(f"{time:.1f} ms on {name}" for name, time in found.step_ms.items())
    rows = {
        "System": versions.pop("system"),
        "Versions": ", ".join(map(" ".join, versions.items())),
        "Device": device + found.reason,
        "Speed": times and f"A step of the quick preset takes {times}.",
        "Runs": f"{found.cache} ({found.free_gb:,.1f} GB free)",
        "Data": found.data,
    }
    for title, text in rows.items():
        if text:
            _print_row(title, text)
    for problem in found.problems:
        print()
        _print_row("Problem", problem.cause)
        _print_row("To do", problem.remedy)
    if not found.problems:
        print("\nNo problems found.")


def _print_row(title: str, text: str) -> None:
    lines = textwrap.wrap(text, WIDTH - 10, break_long_words=False, break_on_hyphens=False)
    print(title.ljust(10) + ("\n" + " " * 10).join(lines))
