"""Diagrams of where three methods put their heads, as SVG in the page's own text colour."""

from dataclasses import dataclass

from irm_core.figures import style

_LEFT, _MIDDLE, _RIGHT = 75, 150, 225
_ROW_HEIGHT, _BOX_HEIGHT = 50, 30


@dataclass(frozen=True)
class _Design:
    rows: tuple[tuple[str, ...], ...]
    """From the features down to the loss. A row has one box, or one for each environment."""
    description: str


_DESIGNS = {
    "irmv1": _Design(
        (("features φ",), ("one head",), ("scale w, fixed at 1",), ("risk + penalty",)),
        "IRMv1: the features go through one head and a fixed scale, to the risk and the penalty.",
    ),
    "irm-game": _Design(
        (("features φ",), ("head w₁", "head w₂"), ("their average",), ("risk 1", "risk 2")),
        "IRM-Game: each environment has a head, and lowers its own risk of the heads' average.",
    ),
    "bloc-irm": _Design(
        (("features φ",), ("fit w₁", "fit w₂"), ("consensus w*",), ("risk + penalty",)),
        "BLOC-IRM: each environment fits a head. Their consensus gives the risk and the penalty, "
        "which train the features.",
    ),
}


def schematic(method: str) -> str:
    design, colour = _DESIGNS[method], style.colour_of(method)
    parts: list[str] = []
    above: tuple[int, ...] = ()
    for index, row in enumerate(design.rows):
        top = 2 + index * _ROW_HEIGHT
        centres = (_MIDDLE,) if len(row) == 1 else (_LEFT, _RIGHT)
        parts += [_arrow(start, end, top) for start in above for end in centres]
        tinted = 0 < index < len(design.rows) - 1
        for text, centre in zip(row, centres, strict=True):
            parts.append(_box(text, centre, top, colour if tinted else style.GUIDE))
        above = centres
    height = (len(design.rows) - 1) * _ROW_HEIGHT + _BOX_HEIGHT + 4
    return (
        f'<svg viewBox="0 0 300 {height}" role="img" aria-label="{design.description}" '
        f'style="width:100%;max-width:300px;display:block;margin:0 auto 1rem">'
        f"{''.join(parts)}</svg>"
    )


def _box(text: str, centre: int, top: int, colour: str) -> str:
    width = 150 if centre == _MIDDLE else 110
    return (
        f'<rect x="{centre - width // 2}" y="{top}" width="{width}" height="{_BOX_HEIGHT}" rx="7" '
        f'fill="{colour}" fill-opacity="0.14" stroke="{colour}" stroke-width="1.5"/>'
        f'<text x="{centre}" y="{top + 20}" text-anchor="middle" font-size="15" '
        f'fill="currentColor">{text}</text>'
    )


def _arrow(start: int, end: int, top: int) -> str:
    """Straight down into the row at `top`, where the two boxes overlap."""
    x = (start + 2 * end) // 3 if end != _MIDDLE else (2 * start + end) // 3
    return (
        f'<path d="M{x} {top - _ROW_HEIGHT + _BOX_HEIGHT + 2}V{top - 3}m-4 -5l4 5l4 -5" '
        f'fill="none" stroke="{style.GUIDE}" stroke-width="1.5"/>'
    )
