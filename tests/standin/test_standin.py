"""Training, scoring and loading keep to a GPU's rules. `device.py` says what those are."""

import json
import subprocess
import sys

import pytest
from torch.utils import backend_registration

from irm_core import methods
from tests.commands import ROOT

pytestmark = pytest.mark.skipif(
    not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"),
    reason="this torch cannot register a backend that is written in Python",
)

# On CUDA these send from pinned memory, which does not wait.
PINNING = ("irm_core.datasets.images.loading", "irm_core.datasets.images.streaming")
CAUGHT = {
    "planted device": "tensors of two devices",
    "planted float64": "float64, which MPS lacks",
    "planted numpy": "numpy() without cpu()",
    "planted generator": "another device's generator",
    "planted item": "a step waits for a read in __main__",
    "planted mask": "a step waits for a read in __main__",
    "planted upload": "a step waits for an upload in __main__",
}


def fault_of(outcome):
    """Only a first step may upload: it sends the order of the examples, and constants."""
    waits = {
        f"a step waits for {'a read' if kind == 'read' else 'an upload'} in {module}:{line}"
        for step in outcome["steps"]
        for kind, module, line in step["waits"]
        if kind == "read" or not (step["first"] or module in PINNING)
    }
    return outcome["error"] or "\n".join(sorted(waits))


def test_every_case_keeps_the_rules_and_every_planted_mistake_is_caught(tmp_path):
    """It is one test because each of pytest's processes would run the cases again."""
    command = [sys.executable, "-m", "tests.standin.cases", file := tmp_path / "outcomes.json"]
    subprocess.run(command, cwd=ROOT, check=True, timeout=900)
    outcomes = json.loads(file.read_bytes())
    faults = {name: fault_of(outcome) for name, outcome in outcomes.items()}

    for name, words in CAUGHT.items():
        assert words in faults.pop(name), name
    found = [f"{name}: {fault}" for name, fault in faults.items() if fault]
    assert not found, "\n\n".join(found)
    for method in methods.BUILT_IN:
        assert any(not step["first"] for step in outcomes[f"method {method}"]["steps"]), method
