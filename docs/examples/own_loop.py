import torch
from torch.nn.functional import cross_entropy

from irm_core import penalties


def fit(model, loader, epochs=100, warmup=20, weight=1000.0):
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(epochs):
        for x, y, site in loader:  # site has a whole number for each row
            logits = model(x)
            scale = weight if epoch >= warmup else 1.0
            loss = cross_entropy(logits, y) / scale + penalties.irmv1(logits, y, site)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
