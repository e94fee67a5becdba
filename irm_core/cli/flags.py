"""Flags that many commands have, whether or not they describe a run."""

from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda|mps", help="Where to train.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin", metavar="FILE", help="A Python file with your own methods or networks."
    ),
]
