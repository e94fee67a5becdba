"""Which column plays which role, by its name. Each list is in order of preference.

The columns that training finds are part of a run's id, so its lists keep their order.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from irm_core.common import checks
from irm_core.tables.cells import first_named, header_key, words_of

FILE = ("file", "filename", "file_name", "img_filename", "filepath", "file_path", "path", "image")
FILE_OR_ID = (*FILE, "image_id", "image_name", "image_path", "img_id", "id")
LABEL = (
    *("label", "y", "class", "target", "y_true", "true_label", "true_class", "label_value"),
    *("labels", "targets", "ground_truth"),
)
PREDICTED_CLASS = (
    *("prediction", "y_pred", "pred", "predicted", "pred_class", "predicted_class"),
    *("pred_label", "predicted_label", "y_hat", "predictions", "preds"),
)
SCORE = ("probability", "prob", "proba", "probs", "y_prob", "y_score", "score", "logit", "logits")
ATTRIBUTE = ("attribute", "a", "attr", "spurious", "place", "background")
PLAIN_ATTRIBUTE = ("attribute", "spurious")
ENVIRONMENT = ("environment", "env", "domain")
SPLIT = ("split", "partition")
NO_FEATURES = {"label", "target", "split", *ENVIRONMENT, *PLAIN_ATTRIBUTE}
"""A network never sees these, even where another column has their role."""
NOT_TO_POOL = {"model", "model_id", "model_name", "method", "algorithm", "arch", "architecture"}
NOT_TO_POOL |= {"run", "run_id", "seed", "fold", "cv_fold", "kfold", "checkpoint", "epoch", *SPLIT}
"""Predictions with several values in one of these hold several results."""
WEIGHT = ("sample_weight", "sample_weights", "weight", "weights", "count")

# Training scripts add the run and the epoch, as in y_pred_run_epoch_3_val.
_STEMS = {"label": "y_true_", "prediction": "y_pred_"}
_OUTPUT_WORDS = {"prediction", "predictions", "predicted", "pred", "preds", "logit", "logits"}
_OUTPUT_WORDS |= {"prob", "probs", "proba", "probability", "probabilities", "softmax", "logprob"}
_OUTPUT_WORDS |= {"correct", "incorrect", "wrong", "misclassified"}
# These describe the model when they stand alone, but not in credit_score or hearing_loss.
_SCORE_WORDS = {"score", "scores", "loss", "error", "margin", "entropy", "confidence", "conf"}
_SCORE_WORDS |= {"uncertainty", "output", "outputs", "p", "acc", "accuracy", "hit", "nll"}
_MODEL_WORDS = {"model", "is", "max", "top", "test", "val", "sample", "ce", "y"}


@dataclass(frozen=True)
class Usual:
    """The names that need no option in one kind of table. Each role is an attribute."""

    label: Sequence[str] = LABEL
    prediction: Sequence[str] = ()
    attribute: Sequence[str] = ATTRIBUTE
    environment: Sequence[str] = ENVIRONMENT
    split: Sequence[str] = SPLIT
    before_environment: Sequence[str] = PLAIN_ATTRIBUTE
    """A name such as place says less than the word environment does."""

    def find(self, role: str, columns: Sequence[str], taken: Collection[object] = ()) -> str | None:
        if name := first_named(columns, getattr(self, role), taken):
            return name
        stem = _STEMS.get(role) if self.prediction else None
        longer = [name for name in columns if stem and header_key(name).startswith(stem)]
        return longer[0] if len(longer) == 1 else None

    def doubts(
        self, role: str, name: str, columns: Sequence[str], taken: Collection[object] = ()
    ) -> tuple[str, ...]:
        """What to say about a column that was chosen by its name, if others could be meant."""
        kin = {"label": ["label"], "prediction": []}.get(role, ["attribute", "environment"])
        usual = {header_key(other) for own in kin for other in getattr(self, own)}
        return tuple(
            f"Column {checks.shown(name)} is taken as the {role}, but {checks.shown(rival)} could "
            f"be meant (--{role} COLUMN)."
            for rival in columns
            if header_key(rival) in usual and rival != name and rival not in taken
        )

    def grouping_role(self, columns: Sequence[str], taken: Collection[object] = ()) -> str:
        """Whether rows are grouped by "attribute" or by "environment"."""
        by_environment = self.find("environment", columns, taken)
        is_outranked = first_named(columns, self.before_environment, taken)
        return "environment" if by_environment and not is_outranked else "attribute"


OF_IMAGES = Usual(before_environment=ATTRIBUTE)
# Among features, a column called a or place may mean anything.
OF_FEATURES = Usual(attribute=PLAIN_ATTRIBUTE)
OF_PREDICTIONS = Usual(
    # Beside y_true or target, a column called y or class is more likely something else.
    label=("label", "y_true", "true_label", "target", *LABEL),
    prediction=(*PREDICTED_CLASS, *SCORE),
    attribute=(*PLAIN_ATTRIBUTE, *ATTRIBUTE),
)


def is_model_output(name: str) -> bool:
    words = {word for word in words_of(name) if not word.isdecimal()}
    is_score = words & _SCORE_WORDS and words <= _SCORE_WORDS | _MODEL_WORDS
    return bool(header_key(name) in OF_PREDICTIONS.prediction or words & _OUTPUT_WORDS or is_score)
