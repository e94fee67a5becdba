"""What to try next. It never suggests what a run already does, or cannot do."""

from collections.abc import Iterable
from operator import attrgetter

from irm_core import methods
from irm_core.common.plurals import joined
from irm_core.config import RunConfig
from irm_core.results.groups import SeedGroup
from irm_core.scores import badges
from irm_core.scores.badges import Grade

Tips = dict[str, bool]
"""Each thing to try, and whether it fits."""

_ENOUGH_SEEDS = 3


def next_step(group: SeedGroup, trained: Iterable[RunConfig] = (), lacks_erm: bool = False) -> str:
    """One sentence, given the other runs that there are. It is empty if nothing fits."""
    fitting = [tip for tip, fits in _tips(group, trained, lacks_erm).items() if fits]
    return f"Try {joined(fitting, last=', or ')}." * bool(fitting)


def _tips(group: SeedGroup, trained: Iterable[RunConfig], lacks_erm: bool) -> Tips:
    config, has_few_seeds = group.config, len(group.runs) < _ENOUGH_SEEDS
    is_penalised = bool(config.penalty_weight)
    is_network = not (config.method in methods.METHODS and methods.is_baseline(config.method))
    match badges.grade(group.judgement):
        case Grade.INVARIANT | Grade.NEARLY_INVARIANT:
            closer = "training β values that are closer together"
            return {"other seeds": has_few_seeds, closer: _differ(config.train_betas)}
        case Grade.LEANS | Grade.FOLLOWS | Grade.RELIES:
            return _against_the_shortcut(group)
        case Grade.LEANS_AGAINST | Grade.OPPOSES:
            return {
                "a smaller penalty weight": is_penalised,
                "fewer steps after the warm-up": is_penalised,
                "other seeds, since the tilt may be chance": not is_penalised and has_few_seeds,
            }
        case Grade.HOLDS | Grade.NEARLY_HOLDS:
            return _other_domains(group, trained)
        case Grade.DIPS | Grade.DROPS:
            compared = {"ERM, to compare": lacks_erm, "other methods": not lacks_erm}
            return compared | _other_domains(group, trained)
        case Grade.UNEVEN:
            return {
                "worst-group selection": is_network and config.selection != "worst-group",
                "GroupDRO": config.method != "groupdro",
            }
        case Grade.FEW_ROWS:
            return {"testing it on more rows": True}
        case Grade.SEEDS_DISAGREE:
            return {"more seeds": True}
        case _:  # it learned nothing; a run that diverged gives advice of its own
            return {
                "a smaller penalty weight": is_penalised,
                "a longer warm-up": is_penalised,
                "a larger batch": is_penalised and config.batch_size != "full",
                "more steps": is_network and not is_penalised,
                "a smaller learning rate": is_network and not is_penalised,
                "a smaller L2 weight": is_network and not is_penalised and bool(config.l2),
                "another method": not is_network,
            }


def _other_domains(group: SeedGroup, trained: Iterable[RunConfig]) -> Tips:
    assert group.judgement
    config, kind = group.config, attrgetter("dataset", "data", "method")
    tried = {own.held_out for own in (config, *trained) if kind(own) == kind(config)}
    return {"holding out each domain in turn": bool(group.judgement.accuracies.keys() - tried)}


def _against_the_shortcut(group: SeedGroup) -> Tips:
    config, judgement = group.config, group.judgement
    assert judgement
    is_second = any(own.shortcut == judgement.shortcut for own in judgement.by_shortcut[1:])
    is_varied = _differ(config.second_betas if is_second else config.train_betas)
    has_penalty = config.penalty_weight is not None
    varying = f"training β values that differ for {badges.shortcut_name(judgement)}"
    return {
        f"{varying}, which a penalty needs": has_penalty and not is_varied,
        "a larger penalty weight and loss gain": has_penalty and is_varied,
        "more steps": has_penalty and is_varied,
        "a method with a penalty, such as IRMv1": not has_penalty and is_varied,
        "Reweight, which is told the shortcuts": config.method != "reweight"
        and (bool(judgement.by_shortcut) or not is_varied),
    }


def _differ(betas: tuple[float, ...] | None) -> bool:
    return len(set(betas or ())) > 1
