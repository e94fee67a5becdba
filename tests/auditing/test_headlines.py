"""The answer of an audit: one badge, and a headline that agrees with it."""

import re

import numpy as np
import pandas as pd
import pytest

from benchmarks import verdicts
from irm_core import audit
from tests.commands import irm_lab

SAYS = {
    "Learned nothing": "learned nothing",
    "Uneven": "is uneven",
    "Invariant": "is invariant",
    "Nearly invariant": "is nearly invariant",
    "Leans on": "leans on",
    "Relies on": "relies on",
    "Leans against": "leans against",
    "Opposes": "opposes",
    "Holds": "model holds",
    "Nearly holds": "nearly holds",
    "Dips": "dips",
    "Drops": "drops",
    "Too few test rows": "too few test rows",
}


def table(cells, column="site"):
    """For each label and group, its right answers and its rows. The labels are 0 and 1."""
    rows = [
        (label, label if n < right else 1 - label, group)
        for (label, group), (right, count) in cells.items()
        for n in range(count)
    ]
    return pd.DataFrame(rows, columns=["label", "prediction", column])


def test_over_random_tables_the_headline_is_short_and_says_what_its_badge_says():
    random, seen = np.random.default_rng(0), set()
    for trial in range(300):
        name = " of the".join(["place"] * random.integers(1, 6))
        groups = [f"{name} {n}" for n in range(2 + (trial % 2) * random.integers(3))]
        level, tilt = random.choice([0.5, 0.8]), random.choice([0, 0.1, -0.1, 0.3, -0.3])
        rows, cells = int(random.choice([15, 300, 2_000])), {}
        for label in (0, 1):
            for place, group in enumerate(groups):
                side = place == (0 if trial % 3 == 0 else label)
                right = random.binomial(rows, level + tilt * (side - 0.5))
                cells[label, group] = (right, rows)
        by = {"attribute": name, "pairing": {0: groups[0]}}
        found = audit(table(cells, name), **({"environment": name} if trial % 2 else by))

        (start,) = (start for start in SAYS if found.badge.startswith(start))
        said = [own for own, words in SAYS.items() if words in found.headline]
        assert said == [start] or (start == "Too few test rows" and "varies" in found.headline)
        assert len(found.headline.split()) <= 30
        assert re.fullmatch(r"[^.]*(\.\d[^.]*)*\.", found.headline), "it is one sentence"
        assert re.search(r"\d", found.headline)
        if start.startswith(("Nearly", "Too few")):
            assert found.certain is False
        seen.add(start)
    assert seen == set(SAYS)


@pytest.mark.parametrize("on_curve", [True, False])
@pytest.mark.parametrize("seeds", [1, 3])
def test_a_badge_is_seldom_on_the_wrong_side(on_curve, seeds):
    none, large = (verdicts.grades(gap, 100, seeds, on_curve, trials=200) for gap in (0, 0.2))
    assert sum(none[grade] for grade in verdicts.TILTED) <= 10
    assert sum(large[grade] for grade in verdicts.LEVEL) <= 10
    assert sum(large[grade] for grade in verdicts.TILTED) >= 150


def test_a_model_that_answers_by_the_site_alone_is_uneven():
    cells = {(0, "a"): (0, 10), (1, "a"): (90, 90), (0, "b"): (90, 90), (1, "b"): (0, 10)}
    found = audit(table(cells), environment="site")
    assert (found.verdict, found.certain, found.balanced_acc) == ("uneven", True, 0.9)
    assert "its answer depends on site alone" in found.headline


@pytest.mark.parametrize("options", [{"attribute": "scanner"}, {"scan": True}])
def test_three_scanners_whose_errors_cancel_are_uneven(options):
    right = {(0, "p"): 196, (0, "q"): 66, (0, "r"): 130, (1, "p"): 66, (1, "q"): 196, (1, "r"): 130}
    found = audit(table({key: (n, 200) for key, n in right.items()}, "scanner"), **options)
    assert (found.badge, found.verdict, found.certain) == ("Uneven", "uneven", True)
    assert found.headline == (
        "The model is uneven across scanner: label 0 is 98% right with p and 33% with q."
    )


def test_a_tiny_group_does_not_hide_what_is_certain():
    cells = {(0, "north"): (550, 1_000), (0, "south"): (770, 1_000), (0, "isle"): (4, 8)}
    cells |= {(1, "north"): (770, 1_000), (1, "south"): (550, 1_000), (1, "isle"): (2, 4)}
    found = audit(table(cells), environment="site")
    assert (found.verdict, found.certain) == ("uneven", True)
    assert "77% right with south and 55% with north" in found.headline


def test_a_label_that_a_group_lacks_gets_a_caution():
    cells = {(0, "north"): (930, 1_000), (1, "north"): (930, 1_000), (0, "south"): (930, 1_000)}
    (caution,) = audit(table(cells), environment="site").cautions()
    assert caution.startswith("'south' has no row of label '1'")


def test_an_audit_names_its_column_and_claims_a_direction_only_if_it_knows_one():
    cells = {(0, "grass"): (95, 100), (0, "sand"): (50, 100)}
    frame = table(cells | {(1, "grass"): (60, 100), (1, "sand"): (95, 100)}, "background")
    guessed = audit(frame, attribute="background")
    assert guessed.badge == "Relies on background"
    assert guessed.headline.endswith("label 0 is 95% right with grass and 50% with sand.")
    given = audit(frame, attribute="background", pairing={0: "sand"})
    assert given.badge == "Opposes background" and "where it misleads" in given.headline


def test_the_terminal_json_and_the_report_open_with_the_same_headline(tmp_path):
    cells = {(label, site): (n, 200) for label in (0, 1) for site, n in (("a", 190), ("b", 120))}
    table(cells, "environment").to_csv(path := tmp_path / "table.csv", index=False)
    expected = "The model drops across environments: accuracy is 95% for a, but 60% for b."
    assert irm_lab("audit", path, "--report", tmp_path / "r.html").out.startswith(expected)
    record = irm_lab("audit", path, "--json").json
    assert (record["headline"], record["badge"]) == (expected, "Drops")
    assert f'</h1>\n<p class="headline">{expected}' in (tmp_path / "r.html").read_text("utf-8")
