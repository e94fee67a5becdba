"""A plug-in for the servers of these tests."""

import os
import time
from pathlib import Path

from irm_core.common import devices
from irm_core.methods.irmv1 import IrmV1

if __name__.startswith("irm_lab_plugin"):
    # One worker on any machine, so that a second job has to wait.
    devices.cores, devices.usable_gpus = lambda: 2, lambda: ()


class Held(IrmV1):
    """Trains as IRMv1, but waits after step 10 until the test calls `server.release(seed)`."""

    name, title = "held", "Held"
    summary = (
        "**bold** :smile: :material/home: :red[x] www.example.com $x$ <b>y</b> a -> b "
        "--data http://x.example a@b.example"
    )

    def should_stop(self, steps_done):
        gate = Path(os.environ["IRM_LAB_CACHE"], f"go-{self.config.seed}")
        while steps_done == 10 and not gate.exists():
            time.sleep(0.05)
        return False
