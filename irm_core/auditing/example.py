"""A made-up table of predictions, to try the audit with and to copy the format from."""

import random

from irm_core.common import spreadsheet

EXAMPLE_NAME = "example-predictions.csv"

# Label, background, rows, and the share of them that the imaginary model gets right.
_GROUPS = (
    ("cow", "grass", 420, 0.96),
    ("cow", "sand", 80, 0.55),
    ("camel", "sand", 400, 0.94),
    ("camel", "grass", 100, 0.48),
)
_OTHER = {"cow": "camel", "camel": "cow"}


def example_csv() -> bytes:
    """Cows and camels, and a model that half goes by the background."""
    rows = [
        {
            "label": label,
            "prediction": label if row < round(count * share) else _OTHER[label],
            "attribute": background,
        }
        for label, background, count, share in _GROUPS
        for row in range(count)
    ]
    source = random.Random(0)
    source.shuffle(rows)
    return spreadsheet.to_csv([row | _for_the_scan(row, source) for row in rows]).encode()


def _for_the_scan(row: dict[str, str], source: random.Random) -> dict[str, object]:
    """The model errs more often at dusk. The camera and the distance make no difference."""
    at_dusk = source.random() < (0.2 if row["label"] == row["prediction"] else 0.45)
    return {
        "light": "dusk" if at_dusk else "day",
        "camera": source.choice("ABC"),
        "distance": source.randint(2, 80),
    }
