"""Each setting and term in a sentence, for the command line's help and the pages."""

from irm_core.config import FIELDS
from irm_core.scores.catalogue import MEASURES

FIELD_HELP = {name: field.help for name, field in FIELDS.items()}
FIELD_TITLES = {name: field.title for name, field in FIELDS.items()}

TERMS = {measure.key: measure.meaning for measure in MEASURES} | {
    "beta": "β is the chance that the shortcut disagrees with the label: at 0.1 it is usually "
    "right, at 0.9 usually wrong.",
    "chance": "Chance is the accuracy of always answering the commoner class.",
    "ceiling": "The ceiling is the most that a model can score without the shortcut, "
    "given the label noise.",
    "penalty": "The penalty measures how differently the training environments would have the "
    "model behave.",
    "warmup": "The warm-up is the first part of a run, before the penalty gets its full weight.",
    "risk": "Risk is the ordinary loss, averaged over one environment's examples.",
    "domains": "Natural domains have no β: each domain is one environment.",
    "spread": "Bands and ± are one standard deviation over the seeds.",
    "whiskers": "The whiskers of a single seed are 95% intervals.",
    "mean cells": "Each cell is a mean over the seeds. The figure “Worst group” is the mean of "
    "each seed's own worst cell, so it can be lower.",
    "shipped": "Shipped runs are real results that come with IRM Lab.",
    "hold": "Adapted fits the learning rate, the estimator and the length to each size. The other "
    "two keep the settings of the usual size. With epochs fixed, as in the paper, a larger batch "
    "gets fewer steps. With steps fixed, it sees more data and takes longer.",
    "flat": "A flat line well above chance means that accuracy does not depend on the shortcut, "
    "although single answers still may.",
    "tuned": "Presets were tuned on validation data at shifted β, which a practitioner may not "
    "have.",
    "oracle": "Oracle selection picks the checkpoint on test data, so its figures are optimistic.",
    "straight": "The lines are straight because a test environment is only a mix of examples where "
    "the shortcut agrees and ones where it does not. Both accuracies are measured once, so "
    "moving the test range never retrains.",
}
