import pandas as pd

from irm_core import RunConfig, train
from irm_core.datasets.table import EXAMPLE

columns = {"label": "disease", "environment": "hospital", "drop": ["ward"]}
run = train(RunConfig(dataset="table", data=EXAMPLE, method="erm", held_out="West", **columns))
print(run.held_out_acc)

new = pd.read_csv(EXAMPLE).head(2).assign(age=[30, 80], blood_pressure=[100, 170])
print(run.predict(new))
