"""Made-up hospitals. `python -m benchmarks.hospitals` writes the table that the package ships.

Age, blood pressure, cholesterol and smoking cause the disease in the same way everywhere. Three
hospitals mostly put the ill in ward A, and the fourth in ward B.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from irm_core.datasets.table import EXAMPLE

BETAS = {"North": 0.05, "East": 0.2, "South": 0.35, "West": 0.85}
"""The chance that the ward disagrees with the disease."""


def hospitals(seed: int, rows: int = 800, betas: Mapping[str, float] = BETAS) -> pd.DataFrame:
    source, count = np.random.default_rng(seed), rows * len(betas)
    site = np.repeat(np.arange(len(betas)), rows)
    age, pressure, cholesterol, height = source.normal(size=(4, count))
    age += source.normal(0, 0.3, len(betas))[site]
    smokes = source.random(count) < 0.3
    risk = 1.2 * age + 0.9 * pressure + 0.7 * cholesterol + 1.0 * (smokes - 0.3)
    ill = source.logistic(size=count) < risk
    disagrees = source.random(count) < np.array([*betas.values()])[site]
    return pd.DataFrame(
        {
            "patient_id": [f"P{number:04}" for number in source.permutation(count)],
            "hospital": np.array([*betas])[site],
            "age": (58 + 10 * age).round().astype(int),
            "blood_pressure": (132 + 16 * pressure).round().astype(int),
            "cholesterol": (215 + 35 * cholesterol).round().astype(int),
            "height": (170 + 9 * height).round().astype(int),
            "smoker": np.where(smokes, "yes", "no"),
            "ward": np.where(ill != disagrees, "A", "B"),
            "disease": np.where(ill, "yes", "no"),
        }
    )


if __name__ == "__main__":
    hospitals(seed=0).to_csv(EXAMPLE, index=False, lineterminator="\n")
