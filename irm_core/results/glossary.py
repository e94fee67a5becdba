"""Each setting and term in a sentence, for the command line's help and the pages."""

from irm_core.scores.catalogue import MEASURES

FIELD_HELP = {
    "dataset": "The task to learn.",
    "data": "Where the dataset is, if not in the data folder.",
    "encoding": "The table's text encoding, such as cp1250, if it is not detected rightly.",
    "sheet": "The sheet to read, if the table is a workbook.",
    "label": "The table's column with the class to predict.",
    "attribute": "The table's column with a shortcut that goes with the label, such as a "
    "background.",
    "environment": "The table's column with each row's domain, such as a hospital.",
    "split": "The table's column that says train, validation or test.",
    "drop": "Columns of the table that the model must not see.",
    "levels": "What the folders above the images stand for, from the top: domain, class, split, "
    "attribute, or any for a level that means nothing.",
    "skip_incomplete": "Leave out rows that have no label, attribute, environment or split.",
    "whole_split": "Train on every training row, with one environment for each value of the "
    "attribute, and not on a draw at chosen β values.",
    "method": "How to train.",
    "preset": "Fills every setting left unset: quick takes seconds, the others minutes.",
    "recipe": "A remedy for large batches, added to Adam.",
    "seed": "Fixes the data, the first weights and the batches.",
    "train_betas": "One training environment for each β, the chance that the shortcut "
    "disagrees with the label.",
    "second_betas": "The β of the second shortcut in each training environment.",
    "label_noise": "Share of the labels that is flipped, which makes the true feature a weaker "
    "guide than the shortcut.",
    "held_out": "The domain that is left out of training.",
    "environment_size": "Images in each training environment, where they are drawn from groups of "
    "label and attribute. A small group limits it.",
    "network": "The kind of network.",
    "backbone": "Whose features a frozen network gets: resnet18, resnet50, dinov2-small or "
    "timm/NAME.",
    "augment": "Crop, flip and recolour training photographs at random. Not for frozen features.",
    "hidden": "Width of the network's hidden layers.",
    "batch_size": "Examples from each environment in one step; full is all of them.",
    "epochs": "Passes over the largest environment.",
    "steps": "Updates of the weights; an alternative to epochs.",
    "lr": "Adam's learning rate.",
    "schedule": "Whether the learning rate decays to zero after the warm-up.",
    "l2": "Weight of the squared size of the parameters in the loss.",
    "penalty_weight": "How much the invariance penalty counts against the ordinary loss.",
    "warmup": "Share of the run with the penalty weight at 1, so that features are learned "
    "before the penalty chooses among them.",
    "estimator": "plain squares a batch mean, which overstates the penalty of a small batch; "
    "unbiased corrects that, with more noise.",
    "rescale_loss": "Divide the whole loss by the penalty weight after the warm-up.",
    "loss_gain": "Multiplies the loss after the warm-up. Adam remembers the warm-up's gradients, "
    "so a larger gain means larger steps against the penalty.",
    "reset_optimiser": "Clear Adam's history when the warm-up ends.",
    "selection": "Which checkpoint is reported. worst-validation and worst-group need the "
    "attribute or domain of each validation example; oracle looks at test data.",
    "precision": "bfloat16 is faster on hardware that has it, and changes results a little.",
}

FIELD_TITLES = {name: name.replace("_", " ").capitalize() for name in FIELD_HELP} | {
    "train_betas": "Training β",
    "second_betas": "Second shortcut's β",
    "held_out": "Held-out domain",
    "hidden": "Width",
    "lr": "Learning rate",
    "l2": "L2 weight",
    "warmup": "Warm-up",
}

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
    "verdict grid": "Verdicts always use β from 0.05 to 0.95.",
    "shipped": "Shipped runs are real results that come with IRM Lab.",
    "hold": "With epochs fixed, as in the paper, a larger batch gets fewer steps. With steps "
    "fixed, it sees more data and takes longer.",
    "flat": "A flat line well above chance means that accuracy does not depend on the shortcut, "
    "although single answers still may.",
    "tuned": "Presets were tuned on validation data at shifted β, which a practitioner may not "
    "have.",
    "oracle": "Oracle selection picks the checkpoint on test data, so its figures are optimistic.",
    "straight": "The lines are straight because a test environment is only a mix of examples where "
    "the shortcut agrees and ones where it does not. Both accuracies are measured once, so "
    "moving the test range never retrains.",
}
