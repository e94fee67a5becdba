import numpy as np
from torch import nn

from irm_core import RunConfig, from_arrays, register_network, train

# Made-up embeddings from three sites. The label depends on their first two numbers.
source = np.random.default_rng(0)
x = source.normal(size=(1500, 16))
y = x[:, 0] + x[:, 1] > 0
site = source.choice(["east", "north", "west"], 1500)

data = from_arrays(x, y, environment=site)


@register_network("mine")
def mine(shape):
    return nn.Sequential(nn.Flatten(), nn.Linear(np.prod(shape), 32), nn.GELU(), nn.Dropout(0.1))


run = train(RunConfig(dataset="table", data=data, network="mine", method="rex", held_out="north"))
print(run.held_out_acc)
