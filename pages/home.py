"""The first page."""

from irm_core.ui import shell

shell.set_up("A shortcut works, until it doesn't")
shell.link("train", "Train a model")
