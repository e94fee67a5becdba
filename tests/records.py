"""Made-up run records, for testing what is done with results without training for them."""

from irm_core import Run, RunConfig
from irm_core.results.groups import group_by_seed
from irm_core.runs.run import current_revisions, run_id
from irm_core.scores.checkpoint import Checkpoint
from irm_core.scores.evaluation import Domain, DomainScore, ShiftScore
from irm_core.scores.judged import Judged


def record(agree=0.7, disagree=0.7, *, score=None, status="finished", revisions=None, **fields):
    config = RunConfig(**fields).resolve()
    score = score or ShiftScore(agree, disagree, chance=0.5, ceiling=1 - config.label_noise)
    key, revisions = run_id(config), revisions or current_revisions(config)
    if isinstance(score, DomainScore):
        values = config.to_dict() | {"dataset": "pacs", "held_out": score.domains[-1].name}
        del values["train_betas"], values["label_noise"]
        config = RunConfig.from_record(values)
    return Run(
        id=key,
        status=status,
        config=config,
        score=score if status == "finished" else None,
        steps=10,
        epochs=1.0,
        penalty_starts=None if config.penalty_weight is None else 5,
        revisions=revisions,
    )


def scored(score):
    """What a run or an audit with this score shows."""
    found = Judged()
    found.score = score
    return found


def group(*runs):
    (only,) = group_by_seed(runs)
    return only


def domain_score(held_out="sketch"):
    return DomainScore(
        (
            Domain("photo", 0.9, False, 100, 0.2),
            Domain("art", 0.8, False, 100, 0.2),
            Domain(held_out, 0.4, True, 100, 0.2),
        )
    )


def history_of(run, penalty=0.1):
    score = run.score or ShiftScore(0.5, 0.5, 0.5)
    return [
        Checkpoint(0, score),
        *(Checkpoint(step, score, (0.6, 0.7), penalty) for step in (5, 10)),
    ]


def keep(store, run, penalty=0.1):
    return store.save(run, history_of(run, penalty), None)
