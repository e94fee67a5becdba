import os

from irm_core import RunConfig
from irm_core.execution.journal import Journal


def test_jobs_come_back_in_the_order_of_the_queue(tmp_path):
    journal = Journal(tmp_path)
    for job_id, seed, time in (("c", 9, 100), ("b", 3, 200), ("a", 4, 200)):
        journal.add(job_id, RunConfig(seed=seed))
        os.utime(tmp_path / f"{job_id}.json", (time, time))
    assert list(journal.read()) == ["c", "b", "a"]
