import numpy as np
import pandas as pd

from irm_core import RunConfig, train

# Made-up patients. Pressure predicts disease everywhere; the scanner does so only in two towns.
source = np.random.default_rng(0)
hospital = source.choice(["north", "south", "west"], 900)
pressure = source.normal(130, 15, 900).round()
ill = pressure + source.normal(0, 8, 900) > 130
agrees = source.random(900) < np.where(hospital == "west", 0.5, 0.7)
patients = pd.DataFrame(
    {
        "pressure": pressure,
        "scanner": np.where(ill == agrees, "new", "old"),
        "hospital": hospital,
        "disease": np.where(ill, "yes", "no"),
    }
)
patients.to_csv("patients.csv", index=False)

columns = {"label": "disease", "environment": "hospital"}
run = train(
    RunConfig(dataset="table", data="patients.csv", method="erm", held_out="west", **columns)
)
print(run.held_out_acc)

new = pd.DataFrame({"pressure": [100, 170], "scanner": ["old", "new"]})
print(run.predict(new))
