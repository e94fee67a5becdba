"""The one training loop, and `train` around it."""

from irm_core import moved

moved.serve(__name__)
