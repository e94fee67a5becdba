import io
import subprocess
import sys

import pandas as pd
import pytest
import torch
from torch import nn

from irm_core import InputError, RunConfig, audit, train
from irm_core.auditing import predictions
from irm_core.auditing.example import example_csv
from irm_core.exports.audits import audit_csv
from tests.commands import irm_lab
from tests.records import keep, record

# Label, attribute, right answers, wrong answers. P(0) = 0.75.
GROUPS = [(0, 0, 90, 10), (0, 1, 10, 40), (1, 1, 32, 8), (1, 0, 4, 6)]
AGREE, DISAGREE = 0.75 * 0.9 + 0.25 * 0.8, 0.75 * 0.2 + 0.25 * 0.4


def table(groups=GROUPS, classes=2):
    rows = [
        (label, (label + wrong) % classes, attribute)
        for label, attribute, *counts in groups
        for wrong, count in enumerate(counts)
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["label", "prediction", "attribute"])


def recoded(**codes):
    frame = table()
    return frame.assign(**{name: frame[name].map(dict(enumerate(v))) for name, v in codes.items()})


def ends(found):
    return pytest.approx(found.curve([0, 1]).acc.tolist())


@pytest.fixture
def saved(tmp_path):
    table().to_csv(path := tmp_path / "predictions.csv")
    return path


def test_the_figures_are_those_worked_out_by_hand():
    found = audit(table())
    assert ends(found) == [AGREE, DISAGREE]
    assert found.avg_acc == pytest.approx((AGREE + DISAGREE) / 2)
    assert found.acc_gap == found.signed_gap == pytest.approx(0.9 * (AGREE - DISAGREE))
    assert found.worst_acc == pytest.approx(0.05 * AGREE + 0.95 * DISAGREE)
    assert (found.verdict, found.score.chance) == ("follows-shortcut", 0.75)
    assert [group.tally[:2] for group in found.groups] == [(90, 100), (10, 50), (32, 40), (4, 10)]
    assert all(i.low < getattr(found, name) < i.high for name, i in found.intervals().items())
    assert found.cautions() == ["The smallest group has only 10 rows: label '1' with '0'."]


WORDS = ("land bird", "Water bird")


@pytest.mark.parametrize(
    "codes",
    [
        {"label": WORDS, "prediction": ("LAND BIRD", "water bird"), "attribute": ("soil", "sea")},
        {"label": (False, True), "prediction": (0.0, 1.0)},
        {"label": (-1, 1), "prediction": (-1, 1), "attribute": (-1, 1)},
        {"label": (-1, 1)},
        {"label": (0.5, 1.5), "prediction": (0.5, 1.5)},
        {"label": ("no", "yes"), "prediction": (False, True)},
        {"prediction": (0.5, 0.51)},
        {"prediction": ("0,2", "93%")},
    ],
    ids=str,
)
def test_values_may_be_words_numbers_booleans_or_probabilities(codes):
    assert ends(audit(recoded(**codes))) == [AGREE, DISAGREE]


def test_probabilities_of_a_word_need_to_say_which():
    frame = recoded(label=WORDS, prediction=(0.9, 0.1))
    with pytest.raises(InputError, match="of 'land bird' or of 'Water bird'"):
        audit(frame)
    assert ends(audit(frame, positive="land bird")) == [AGREE, DISAGREE]
    named = frame.rename(columns={"prediction": "p_land_bird"})
    assert ends(audit(named, prediction="p_land_bird")) == [AGREE, DISAGREE]


def test_logits_need_a_threshold():
    frame = recoded(prediction=(-2.5, 0.25))
    with pytest.raises(InputError, match="0 for logits"):
        audit(frame)
    assert ends(audit(frame, threshold=0)) == [AGREE, DISAGREE]


def test_three_classes_with_answers_or_with_a_column_of_scores_each():
    groups = [(0, 0, 9, 1), (0, 1, 1, 4), (0, 2, 4, 1), (1, 1, 5, 0), (1, 0, 0, 5)]
    frame = table([*groups, (2, 2, 3, 2), (2, 0, 1, 4)], classes=3)
    expected = [0.5 * 0.9 + 0.25 * 1 + 0.25 * 0.6, 0.5 * 0.5 + 0.25 * 0 + 0.25 * 0.2]
    assert ends(audit(frame)) == expected
    scores = {f"prob_{c}": 0.1 + 0.7 * (frame.prediction == c) for c in range(3)}
    assert ends(audit(frame.drop(columns="prediction").assign(**scores))) == expected


def test_an_answer_that_is_no_label_is_wrong_and_reported():
    frame = recoded(label=WORDS, prediction=WORDS)
    frame.loc[0, "prediction"] = "plane"
    found = audit(frame)
    assert found.groups[0].tally[:2] == (89, 100)
    assert "No row is labelled 'plane', so those predictions (1) count as wrong." in found.notes


def test_other_column_names_are_mapped_or_recognised():
    frame = table().set_axis(["Truth", "Y Pred", "place"], axis=1)
    found = audit(frame, label="truth", attribute="place")
    assert ends(found) == [AGREE, DISAGREE]
    assert "Column 'Y Pred' is taken as the prediction." in found.notes


def test_the_pairing_is_stated_and_can_be_changed():
    frame = recoded(
        label=("cow", "camel"), prediction=("cow", "camel"), attribute=("grass", "sand")
    )
    assert audit(frame).pairing == {"camel": "sand", "cow": "grass"}
    swapped = audit(frame, pairing={"cow": "Sand"})
    assert swapped.pairing == {"camel": "grass", "cow": "sand"}
    assert ends(swapped) == [DISAGREE, AGREE]
    assert swapped.verdict == "opposes-shortcut"


def test_a_balanced_table_is_paired_by_the_answers_and_a_doubtful_pairing_is_flagged():
    frame = table([(0, 0, 9, 1), (0, 1, 2, 8), (1, 1, 9, 1), (1, 0, 2, 8)])
    found = audit(frame.assign(attribute=frame.attribute.map({0: "z", 1: "a"})))
    assert found.pairing == {"0": "z", "1": "a"}
    assert "check the pairing" in audit(recoded(attribute=(1, 0))).notes[-1]


def test_environments_get_a_bar_each():
    frame = recoded(attribute=("photo", "sketch")).rename(columns={"attribute": "environment"})
    found = audit(frame, held_out="Sketch")
    assert found.curve().to_dict("records") == [
        {"environment": "photo", "acc": 94 / 110, "held_out": False},
        {"environment": "sketch", "acc": 42 / 90, "held_out": True},
    ]
    assert found.acc_gap == pytest.approx(94 / 110 - 42 / 90)
    assert [domain.chance for domain in found.score.domains] == [100 / 110, 50 / 90]


def test_a_gap_near_the_margin_makes_the_verdict_uncertain():
    close = [(0, 0, 40, 10), (0, 1, 38, 12), (1, 1, 40, 10), (1, 0, 39, 11)]
    assert audit(table(close)).certain is False
    assert audit(table([(y, a, 8_000, 2_000) for y, a, _, _ in close])).certain is True


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (table(GROUPS[:3]), {}, "no rows with label '1', attribute not '1'"),
        (table(GROUPS[:2]), {}, "at least two classes"),
        (table().drop(columns="attribute"), {}, "no column 'attribute' or 'environment'"),
        (table().drop(columns="prediction"), {}, "--prediction COLUMN"),
        (table(), {"prediction": "label"}, "different columns"),
        (table(), {"pairing": {0: "red"}}, "No row has the attribute value 'red'"),
        (table(), {"held_out": 1}, "Only an environment"),
        (table(), {"label_noise": 0.9}, "from 0 to 0.5"),
        (table(), {"dataset": "colored-mnist"}, "for auditing a PyTorch model"),
        (table().assign(env=1), {"environment": "env"}, "2 to 200 environments"),
        (recoded(prediction=(-1, 1)), {}, "do not match the labels"),
        (recoded(prediction=("cat", "dog")), {}, "do not match the labels"),
        (recoded(prediction=(0.2, None)), {}, "row 90 of column 'prediction' is empty"),
        (recoded(prediction=(0.2, 1.7)), {}, "row 90 .* holds '1.7'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_audited_is_refused_by_name(frame, options, message):
    with pytest.raises(InputError, match=message):
        audit(frame, **options)


def test_the_example_follows_its_shortcut():
    found = audit(pd.read_csv(io.BytesIO(example_csv())))
    assert found.pairing == {"camel": "sand", "cow": "grass"}
    assert (found.verdict, found.cautions()) == ("follows-shortcut", [])


def test_a_stored_run_agrees_with_the_audit_of_its_model_and_of_its_predictions(tmp_path):
    run = train(RunConfig(method="grayscale", steps=20, hidden=8, lr=0.01), device="cpu")
    predictions(run.load_model(), run.config).to_csv(path := tmp_path / "own.csv")
    of_model = audit(run.load_model(), dataset=run.config)
    for found in (of_model, audit(path, label_noise=run.config.label_noise)):
        assert found.curve().acc.tolist() == pytest.approx(run.curve().acc.tolist())
        assert (found.verdict, found.score.chance) == (run.verdict, pytest.approx(run.score.chance))
    assert (of_model.cells, of_model.flip_rate) == (run.cells, run.flip_rate)
    low, high = of_model.intervals()["avg_acc"]
    variance = run.score.agree_variance + run.score.disagree_variance + 2 * run.score.covariance
    assert high - low == pytest.approx(1.96 * variance**0.5, rel=0.05)


class ByColour(nn.Module):
    def __init__(self):
        super().__init__()
        self.noise, self.frozen = nn.Dropout(0.9), nn.Identity().eval()

    def forward(self, images):
        return self.noise(images[:, 1].sum((1, 2)) - images[:, 0].sum((1, 2)))


def test_any_model_is_audited_in_evaluation_mode_and_left_as_it_was():
    model = ByColour()
    assert ends(audit(model, dataset="colored-mnist")) == [1, 0]
    assert (model.noise.training, model.frozen.training) == (True, False)


def test_the_csv_of_a_model_with_two_shortcuts_has_both_gaps():
    found = audit(ByColour(), dataset="marked-mnist")
    rows = pd.read_csv(io.StringIO(audit_csv(found))).query("kind == 'shortcut'")
    assert dict(zip(rows.name, rows.value, strict=True)) == pytest.approx(
        {"colour": 0.9, "mark": 0}, abs=1e-9
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (nn.Linear(3, 1), "failed on images of shape N×2×14×14"),
        (nn.Flatten(), r"logits of shape \(2048, 2\)"),
        (nn.Sequential(ByColour(), nn.Threshold(0, torch.nan)), "NaN"),
    ],
    ids=["input", "output", "nan"],
)
def test_a_model_that_does_not_fit_is_told_why(model, message):
    with pytest.raises(InputError, match=message):
        audit(model)


def test_the_command_prints_json_and_keeps_notes_out_of_it(saved):
    result = irm_lab("audit", saved, "--json", "--test-betas", "0,1", "--pair", "0=1")
    assert [point["acc"] for point in result.json["curve"]] == pytest.approx([DISAGREE, AGREE])
    assert result.json["signed_gap"] == pytest.approx(DISAGREE - AGREE)
    assert [group["rows"] for group in result.json["groups"]] == [50, 100, 10, 40]
    assert len(result.json["intervals"]["curve"]) == 2
    assert "The pairing is the one that you gave." in result.err


def test_the_command_shows_a_stored_run_beside_and_writes_a_report(saved, store, tmp_path):
    run, report = keep(store, record(method="rex", hidden=3)), tmp_path / "audit.html"
    result = irm_lab("audit", saved, "--beside", run.id, "--report", report)
    assert result.status == 0
    for text in (result.out, report.read_text(encoding="utf-8")):
        assert all(part in text for part in ("Relies on the attribute", "56.2 (", "REx", "70.0"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--label", "truth"], "no column 'truth'"),
        (["--pair", "cow"], "LABEL=VALUE"),
        (["--beside", "abc"], "No stored run"),
        (["--report", "predictions.csv"], "must end in .html"),
    ],
)
def test_bad_input_ends_the_command_with_status_2(saved, arguments, message):
    result = irm_lab("audit", saved, *arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


ESCAPE = "\x1b[2J\x07\x9b"


@pytest.mark.parametrize(
    "arguments",
    [
        ["--attribute", f"{ESCAPE}site", "--scan"],
        ["--environment", f"{ESCAPE}site", "--second-attribute", "attribute"],
        ["--each", f"{ESCAPE}model", "--scan"],
        ["--label", "absent"],
    ],
    ids=["scan", "two", "each", "error"],
)
def test_control_characters_reach_neither_the_terminal_nor_a_csv_file(tmp_path, arguments):
    words = (f"{ESCAPE}cat", "=dog")
    frame = pd.concat([recoded(label=words, prediction=words)] * 2)
    frame[f"{ESCAPE}site"] = frame.attribute.map({0: f"{ESCAPE}north", 1: "south"})
    frame[f"{ESCAPE}model"] = [f"{ESCAPE}a"] * 200 + ["b"] * 200
    frame.to_csv(path := tmp_path / "table.csv")
    result = irm_lab("audit", path, *arguments)
    saved = audit_csv(audit(frame, second_attribute=f"{ESCAPE}site", scan=True))
    for text in (result.out + result.err, saved):
        assert "[2J" in text
        assert text.replace("\n", "").isprintable()
    assert ",=dog" not in saved


def test_auditing_a_file_imports_neither_torch_nor_pandas(saved):
    code = "import sys, irm_core; irm_core.audit(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, saved], capture_output=True, check=True)
    assert {b"torch", b"pandas", b"plotly", b"numpy"} & set(done.stdout.split()) == {b"numpy"}
