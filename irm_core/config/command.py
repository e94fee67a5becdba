"""The command line that trains a config."""

import csv
import io
import shlex
from typing import Any

from irm_core import datasets, methods
from irm_core.config.run_config import FIELDS, RunConfig
from irm_core.models.kinds import NETWORKS


def train_command(config: RunConfig) -> str:
    """Every value that is set is spelled out, so a resolved config outlives changes of preset."""
    values = config.to_dict()
    words = ["irm-lab", "train"]
    if not (
        methods.is_ours(config.method)
        and datasets.DATASETS.is_ours(config.dataset)
        and config.network in (None, *NETWORKS.built_in)
    ):
        words += ["--plugin", "YOUR_FILE.py"]
    own = values.pop("settings")
    if config.base_preset == "quick":  # with every value given, adapting changes none
        del values["preset"]
    for name, value in values.items():
        if name in ("dataset", "method") or value != FIELDS[name].default:
            words += [FIELDS[name].flag, _text(value)]
    for name, value in own.items():
        words += ["--set", f"{name}={_text(value)}"]
    return shlex.join(words)


def _text(value: Any) -> str:
    if isinstance(value, list):
        csv.writer(line := io.StringIO(), lineterminator="").writerow(map(_text, value))
        return line.getvalue()
    return str(value).lower() if isinstance(value, bool) else str(value)
