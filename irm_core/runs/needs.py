"""What each kind of run was given, so that nobody compares unlike things unawares."""

from irm_core import methods
from irm_core.methods.needs import Need, in_order
from irm_core.runs.run import Run

NOTE = (
    "Needs lists what a method is given beyond labelled examples, in training or to tune it. "
    "One that needs more has an easier task."
)
# What a rule for picking checkpoints, or a goal of tuning, reads.
_READ_BY = {
    **dict.fromkeys(("worst-validation", "worst-case"), Need.SHIFTED_VALIDATION),
    **dict.fromkeys(("beta-0.9-validation", "beta-0.9"), Need.SHIFTED_VALIDATION),
    "worst-group": Need.VALIDATION_ATTRIBUTES,
}


def of_run(run: Run, goal: str | None = None) -> tuple[Need, ...] | None:
    """None for a plug-in that does not say, or is not loaded. `goal` is what it was tuned for."""
    config = run.config
    method = methods.behind(config.method, run.revisions.get("method"))
    if method is None or (declared := method.needs_with(config)) is None:
        return None
    found = set(declared)
    if goal:  # it takes the place of the method's usual tuning
        found.discard(Need.SHIFTED_VALIDATION)
    found |= {_READ_BY[rule] for rule in (config.selection, goal) if rule in _READ_BY}
    return in_order(found, on_domains=config.train_betas is None)
