"""Networks and pretrained backbones. Describing them does not import torch."""
