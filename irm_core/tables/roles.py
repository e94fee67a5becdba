"""The column names that need no option, for each role, in order of preference."""

FILE = ("file", "filename", "file_name", "img_filename", "filepath", "file_path", "path", "image")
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
ENVIRONMENT = ("environment", "env", "domain")
SPLIT = ("split", "partition")
