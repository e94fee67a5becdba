"""The bundled images as HTML, in two colours that colour-blind viewers can tell apart."""

import base64
import html
import io
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from irm_core.datasets.shifts.bundled import (
    COLOUR_NAMES,
    PROBE_LABELS,
    BundledDataset,
    Sheet,
    inked,
)

Grey = NDArray[np.uint8]

_ROW_LENGTH = 10
_WRONG_ONES = {
    (0, 0): "both right",
    (1, 0): "colour wrong",
    (0, 1): "mark wrong",
    (1, 1): "both wrong",
}
_WRONG = (
    "white-space:nowrap;font-weight:700;"
    "text-decoration:underline wavy #D9534F;text-underline-offset:3px"
)


def examples(dataset: BundledDataset, label: int, count: int, skip: int = 0) -> Grey:
    """The first test images with this label. They are not picked for their answers."""
    images, labels = dataset.images("test")
    return images[labels == label][skip : skip + count]


def environment(dataset: BundledDataset, beta: float, skip: int = 0) -> str:
    """A row for each label, in which a share β of the images has the other label's colour."""
    odd_count = round(beta * _ROW_LENGTH)
    rows = []
    for label in (1, 0):
        # Steps of 3 scatter the odd ones over the row.
        odd = [
            (3 * place + 5 * label + 2) % _ROW_LENGTH < odd_count for place in range(_ROW_LENGTH)
        ]
        images = examples(dataset, label, _ROW_LENGTH, skip)
        tiles = [_tile(grey, label ^ flip) for grey, flip in zip(images, odd, strict=True)]
        rows.append([_heading(dataset.label_names[label]), *tiles])
    description = (
        f"Images at β = {beta:g}. Of ten that are {dataset.label_names[1]}, "
        f"{_ROW_LENGTH - odd_count} are {COLOUR_NAMES[1]}; of ten that are "
        f"{dataset.label_names[0]}, {_ROW_LENGTH - odd_count} are {COLOUR_NAMES[0]}."
    )
    return f'<div role="img" aria-label="{html.escape(description)}">{_grid(rows)}</div>'


def two_shortcuts(dataset: BundledDataset) -> str:
    """An image of each label, with each shortcut right and wrong."""
    rows = [[_heading(""), *(f"<span>{title}</span>" for title in _WRONG_ONES.values())]]
    for label in (1, 0):
        image, tiles = examples(dataset, label, 1), []
        for colour, mark in _WRONG_ONES:
            tiles.append(
                _tile(dataset.with_marks(image, np.array([label ^ mark]))[0], label ^ colour)
            )
        rows.append([_heading(dataset.label_names[label]), *tiles])
    description = (
        f"The label {dataset.label_names[1]} is usually {COLOUR_NAMES[1]} and marked on the right, "
        f"and {dataset.label_names[0]} is usually {COLOUR_NAMES[0]} and marked on the left."
    )
    return f'<div role="img" aria-label="{html.escape(description)}">{_grid(rows)}</div>'


def answer_sheet(
    dataset: BundledDataset, sheet: Sheet, answers: Mapping[str, Sequence[int]]
) -> str:
    """Its images, over a row of answers for each model. Wrong ones are marked."""
    names = [html.escape(name) for name in dataset.label_names]
    pictures = [
        _tile(grey, colour, f"{COLOUR_NAMES[colour]}, truly {names[label]}")
        for grey, colour, label in zip(sheet.images, sheet.colours, PROBE_LABELS, strict=True)
    ]
    rows = [[_heading(sheet.title), *pictures]]
    for model, given in answers.items():
        cells = [
            f"<span>{names[answer]}</span>"
            if answer == label
            else f'<span style="{_WRONG}">✗&nbsp;{names[answer]}</span>'
            for answer, label in zip(given, PROBE_LABELS, strict=True)
        ]
        rows.append([_heading(model), *cells])
    return _grid(rows)


def _tile(grey: Grey, colour: int, description: str = "") -> str:
    source = _picture(grey.tobytes(), len(grey), colour)
    look = "width:100%;max-width:64px;border-radius:4px;justify-self:center"
    return f'<img src="{source}" alt="{description}" style="{look}">'


@lru_cache(maxsize=256)
def _picture(pixels: bytes, height: int, colour: int) -> str:
    file = io.BytesIO()
    picture = Image.fromarray(inked(np.frombuffer(pixels, np.uint8).reshape(height, -1), colour))
    picture.resize((42, 42), Image.Resampling.BICUBIC).save(file, "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _heading(text: str) -> str:
    return f'<span style="text-align:right;padding-right:6px">{html.escape(text)}</span>'


def _grid(rows: Sequence[Sequence[str]]) -> str:
    look = (
        f"display:grid;grid-template-columns:auto repeat({len(rows[0]) - 1},minmax(0,1fr));"
        "gap:3px;align-items:center;text-align:center;font-size:min(0.875rem,2.5vw)"
    )
    return f'<div style="{look}">{"".join(cell for row in rows for cell in row)}</div>'
