"""Tables of predictions whose right results are known."""

import numpy as np
import pandas as pd
import pytest

# Label, attribute, right answers, wrong answers.
USUAL = [(0, 0, 38, 2), (0, 1, 32, 8), (1, 0, 8, 12), (1, 1, 18, 2)]
USUAL_CELLS = pytest.approx([0.95, 0.8, 0.4, 0.9])


def of_cells(cells=USUAL, group="attribute"):
    """Two labels, in a shuffled order."""
    first, second = dict.fromkeys(cell[0] for cell in cells)
    other = {first: second, second: first}
    rows = [
        (label, answer, value)
        for label, value, right, wrong in cells
        for answer in [label] * right + [other[label]] * wrong
    ]
    frame = pd.DataFrame(rows, columns=["label", "prediction", group])
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def with_accuracy(random, chance, **columns):
    """Each row is right with its own chance."""
    label = columns.pop("label") if "label" in columns else random.integers(2, size=len(chance))
    prediction = np.where(random.random(len(chance)) < chance, label, 1 - label)
    return pd.DataFrame({"label": label, "prediction": prediction, **columns})


def accs(found):
    return [cell["acc"] for cell in found.cells]


def csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()
