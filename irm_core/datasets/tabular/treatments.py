"""What became of each column, in words for the user."""

from collections.abc import Sequence

import numpy as np

from irm_core.common import checks
from irm_core.datasets.tabular.encoding import Encoder
from irm_core.datasets.tabular.giveaways import giveaways
from irm_core.datasets.tabular.rows import AN_ID, Rows
from irm_core.datasets.tabular.selection import Selection
from irm_core.models.backbones import NAMED
from irm_core.tables import listed

_CONSTANT = "has no effect, because it never varies in the training rows"


def treatments(rows: Rows, selection: Selection, encoder: Encoder, scaled: bool) -> dict[str, str]:
    """A feature's begins with its type, as the user would give it."""
    found = dict.fromkeys(rows.order, _CONSTANT) | rows.left_out
    for place, name in enumerate(rows.number_names):
        if encoder.factors[place]:
            gaps = int(np.isnan(rows.numbers[:, place]).sum())
            found[name] = _of_numbers(rows, name, scaled)
            found[name] += f"; {gaps:,} missing, filled with the training mean" * bool(gaps)
    for name, values in encoder.categories.items():
        found[name] = _of_codes(values, rows.words[name])
    for name in encoder.texts:
        how = f"features of {NAMED[encoder.backbone].title}" if encoder.backbone else "words"
        found[name] = f"text, as {encoder.width_of(name):,} {how}"
    found |= dict.fromkeys(selection.ids, f"{AN_ID}: most rows have a value of their own")
    found |= dict.fromkeys(selection.copies, "left out, because it is the label in another form")
    return {name: found[name] for name in rows.order}


def warnings(rows: Rows, selection: Selection) -> tuple[str, ...]:
    found = giveaways(rows, selection)
    if copies := selection.copies:
        found.append(
            f"Left out as the label under another name or coding: {listed(copies)}. To keep such "
            f"a column, give it a type (--types {checks.shown(f'{copies[0]}=number')})."
        )
    left_out = {name for name, why in rows.left_out.items() if why == AN_ID} | {*selection.ids}
    if ids := [name for name in rows.order if name in left_out]:
        found.append(f"Left out as {'ids' if len(ids) > 1 else 'an id'}: {listed(ids)}.")
    return tuple(found)


def _of_numbers(rows: Rows, name: str, scaled: bool) -> str:
    if name in rows.date_formats:
        return "date, as scaled days"
    unit, mark = rows.notations.get(name, ("", ""))
    notation = f" in {unit}" * bool(unit) + f", with {mark!r} marking thousands" * bool(mark)
    return f"number{notation}, {'scaled' if scaled else 'as it is'}"


def _of_codes(values: Sequence[str], words: Sequence[str]) -> str:
    known = {*values, ""}
    others = sum(word not in known for word in words)
    text = f"code, with an input for each of {len(values)} values"
    text += f"; {words.count(''):,} missing" * ("" in words)
    return text + f"; {others:,} unseen or rare in training, and taken as missing" * bool(others)
