"""Real images from each environment of a dataset."""

import base64
import html
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import streamlit as st
from PIL import Image

from irm_core import datasets
from irm_core.common import checks
from irm_core.config import RunConfig, parsing
from irm_core.datasets.base import AGREE, DISAGREE
from irm_core.results.glossary import TERMS
from irm_core.scores.betas import USUAL_TEST_BETA
from irm_core.ui import controls, display
from irm_core.ui.views import planes

ROW_LENGTH = 10
# The order in which a row's images turn as β rises: spread out, and across both labels.
_TURNING_ORDER = (3, 6, 9, 0, 5, 2, 7, 4, 1, 8)
_LOOK = """<style>
.gallery {display: grid; grid-template-columns: repeat(auto-fill, minmax(max(64px, 9%), 1fr));
  gap: 0.5rem; font-size: 0.8rem; line-height: 1.2; text-align: center; overflow-wrap: anywhere}
.gallery figure {margin: 0}
.gallery figcaption {margin-top: 0.3rem}
.gallery img {display: block; margin: auto; max-width: 100%; height: 5.5rem; object-fit: contain;
  border-radius: 4px}
.gallery .small {image-rendering: pixelated}
.gallery .disagrees img {outline: 3px solid #E0A21E; outline-offset: 1px}
.gallery .disagrees figcaption {font-weight: 700}
</style>"""
_PIXELATED_BELOW = 32


class Tile(NamedTuple):
    image: str
    """An HTML element."""
    caption: str


def show(config: RunConfig) -> None:
    if planes.can_draw(config):
        planes.examples(config, _test_beta())
        return
    dataset = datasets.get(config.dataset)
    by_beta = dataset.has_betas(config)
    tiles = _tiles(
        config.to_dict(),
        3 * ROW_LENGTH if by_beta else ROW_LENGTH,
        dataset.files_fingerprint(config),
    )
    st.html(_LOOK)
    if not by_beta:
        for domain, row in tiles.items():
            _row(display.plain(domain), [(tile, False) for tile in row])
        return
    usual = dataset.defaults(config)
    for place, beta in enumerate(usual["train_betas"]):
        _row(f"β = {beta:g} (train)", _mixed(tiles, place, beta))
    chosen = _test_beta()
    _row(f"β = {chosen:g} (like a test environment)", _mixed(tiles, 2, chosen))
    noise = ", with their true labels: label noise is added later" * bool(usual["label_noise"])
    st.caption(f"{TERMS['beta']} In a framed image it disagrees. These are training images{noise}.")


def _test_beta() -> float:
    chosen: float = st.slider(
        "Test β",
        0.0,
        1.0,
        step=1 / ROW_LENGTH,
        format="%.1f",
        help=TERMS["beta"],
        width=420,
        **controls.bind("beta", USUAL_TEST_BETA, _read_beta, "{:g}".format),
    )
    return chosen


def _read_beta(text: str) -> float:
    return round(checks.number("β", parsing.value(text), 0, 1), 1)


@st.cache_data(max_entries=16, show_spinner="Reading some images")
def _tiles(task: dict[str, Any], count: int, fingerprint: str) -> dict[str, list[Tile]]:
    """The fingerprint is here for the cache alone."""
    samples = datasets.get(task["dataset"]).samples(RunConfig.of_task(task), count)
    return {
        part: [_tile(Image.fromarray(sample.pixels), sample.caption) for sample in row]
        for part, row in samples.items()
    }


def _tile(image: Image.Image, caption: str) -> Tile:
    is_small = image.width < _PIXELATED_BELOW
    file, kind = io.BytesIO(), "png" if is_small else "jpeg"
    image.save(file, kind, quality=88)
    source = f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
    caption = html.escape(caption.encode(errors="replace").decode())
    return Tile(f'<img class="{"small" * is_small}" alt="{caption}" src="{source}">', caption)


def _mixed(tiles: dict[str, list[Tile]], place: int, beta: float) -> list[tuple[Tile, bool]]:
    """A row of its own images, as far as there are enough, of which a share β disagree."""
    turned = _TURNING_ORDER[: round(beta * ROW_LENGTH)]
    row = []
    for column in range(ROW_LENGTH):
        if source := tiles[DISAGREE if column in turned else AGREE]:
            row.append((source[(place * ROW_LENGTH + column) % len(source)], column in turned))
    return row


def _row(title: str, tiles: Sequence[tuple[Tile, bool]]) -> None:
    figures = "".join(
        f'<figure class="{"disagrees" * disagrees}">{tile.image}'
        f"<figcaption>{tile.caption}</figcaption></figure>"
        for tile, disagrees in tiles
    )
    with st.container(gap="xsmall"):
        st.markdown(f"**{title}**")
        st.html(f'<div class="gallery">{figures}</div>')
