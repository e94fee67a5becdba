"""Networks and pretrained backbones. Describing them does not import torch."""

from irm_core import moved

moved.serve(__name__)
