"""A small made-up table, in which pressure tells the label."""

import numpy as np
import pandas as pd

from irm_core import RunConfig, datasets
from irm_core.progress import ignore
from tests.datasets.made_up import CPU

ROLES = {"label": "disease", "environment": "hospital"}


def frame(rows=120, **more):
    source = np.random.default_rng(0)
    pressure = source.normal(130, 15, rows).round(1)
    columns = {
        "pressure": pressure,
        "sex": source.choice(["female", "male"], rows),
        "hospital": np.resize(["north", "south", "west"], rows),
        "disease": np.where(pressure + source.normal(0, 8, rows) > 130, "yes", "no"),
    }
    return pd.DataFrame(columns | more)


def config(path, **fields):
    usual = ROLES | {"method": "erm", "steps": 3, "hidden": 8}
    return RunConfig(dataset="table", data=path, **usual | fields)


def load(config):
    return datasets.get("table").load(config.resolve(), CPU, ignore)


def contents(config):
    return datasets.get("table").contents(config)
