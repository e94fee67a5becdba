"""Verdicts in plain words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    title: str
    meaning: str
    advice: str
    advice_without_penalty: str = ""

    def advice_for(self, *, penalised: bool) -> str:
        return self.advice if penalised else self.advice_without_penalty or self.advice


VERDICTS = {
    "invariant": Verdict(
        "Invariant",
        "Accuracy is well above chance and barely depends on β: the model ignores the shortcut.",
        "Try other seeds, or training β values that are closer together, to see if it holds.",
    ),
    "follows-shortcut": Verdict(
        "Follows the shortcut",
        "Accuracy falls as β rises: the model relies on the shortcut, at least in part.",
        "Try a larger penalty weight and loss gain, more steps, or another seed.",
        "Try a method with a penalty, such as IRMv1.",
    ),
    "opposes-shortcut": Verdict(
        "Opposes the shortcut",
        "Accuracy rises with β: the model uses the shortcut in reverse, "
        "which is no more invariant than following it.",
        "Try a smaller penalty weight, or fewer steps after the warm-up.",
        "Try other seeds: the tilt may be chance.",
    ),
    "collapsed": Verdict(
        "Collapsed",
        "Accuracy is near chance everywhere. The model learned nothing useful, "
        "so a small gap means nothing.",
        "Try a smaller penalty weight, a longer warm-up, or a larger batch.",
        "Try more steps, a smaller learning rate, or a smaller L2 weight.",
    ),
    "diverged": Verdict(
        "Diverged",
        "The loss stopped being a finite number, so there is no model to test.",
        "Try a smaller learning rate or penalty weight.",
        "Try a smaller learning rate.",
    ),
    "holds": Verdict(
        "Holds across domains",
        "Accuracy is within 5 points on every domain.",
        "Try holding out each of the other domains.",
    ),
    "drops": Verdict(
        "Drops on some domains",
        "Accuracy differs by more than 5 points between domains.",
        "Compare with ERM on the same held-out domain.",
    ),
}
