"""Runs as tables. Their figures are the catalogue's, so every outlet shows the same ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from irm_core.auditing import Audit
from irm_core.exports.summary import Columns, Number, Summary, VerdictCell
from irm_core.methods.needs import in_words
from irm_core.results import captions, naming, overviews, verdicts
from irm_core.results.differences import METHOD, Pairing, headline
from irm_core.results.groups import SeedGroup, Spread, group_labels, labelled
from irm_core.results.matching import mean_by_seed
from irm_core.results.naming import number_text
from irm_core.runs import Run, needs
from irm_core.scores import catalogue, cells
from irm_core.scores.betas import DEFAULT_GRID, Grid
from irm_core.scores.catalogue import Detail, Measure
from irm_core.scores.evaluation import Score


def results(
    groups: Sequence[SeedGroup],
    grid: Grid = DEFAULT_GRID,
    *,
    audit: Audit | None = None,
    with_length: bool = False,
) -> Summary:
    """A row for the audit, if there is one, and for each group."""
    audits = [audit] if audit else []
    scores = [*(own.score for own in audits), *(s for group in groups for s in group.scores)]
    shown = catalogue.present(scores, grid=grid)
    needed = [in_words(needs.of_run(group.runs[0])) for group in groups]
    judged = [VerdictCell(own.judgement) for own in audits]
    judged += [VerdictCell(g.judgement, [*_gap_span(g), *verdicts.remarks(g)]) for g in groups]
    judgements = [own.judgement for own in (*audits, *groups)]
    answer = audit.headline if audit else overviews.of_groups(labelled(groups))

    def of_groups(columns: Columns) -> Columns:
        return [(heading, [""] * len(audits) + list(own)) for heading, own in columns if own]

    def figures(measure: Measure) -> list[str]:
        found = [with_interval(measure, own.score, grid) for own in audits]
        return [*found, *(over_seeds(measure, group, grid) for group in groups)]

    return Summary.of_columns(
        "Results",
        [
            ("Run", [*(own.source for own in audits), *group_labels(groups)]),
            *of_groups(_lengths(groups) if with_length else ()),
            *((measure.heading, figures(measure)) for measure in shown),
            *of_groups([("Seeds", list(map(_seeds, groups)))]),
            (verdicts.heading(grid, judgements), judged),
            *of_groups([("Needs", needed)]),
        ],
        captions.task([group.config for group in groups]),
        captions.environments(scores, grid),
        *(measure.meaning for measure in shown),
        captions.drawn_betas(groups),
        "± is one standard deviation over the seeds." * any(len(g.scores) > 1 for g in groups),
        "Intervals are 95%, or the range of two to four seeds where that is wider.",
        needs.NOTE * bool(needed),
        headline=verdicts.with_range(answer, grid, judgements),
    )


def for_a_paper(
    groups: Sequence[SeedGroup], grid: Grid, compared: Sequence[Summary] = ()
) -> list[Summary]:
    """`compared` has their paired differences, if there are several."""
    return [results(groups, grid), *compared, settings(groups)]


def over_seeds(measure: Measure, group: SeedGroup, grid: Grid) -> str:
    return _spread(group.spread(measure, grid)) if group.scores else "no model"


def with_interval(measure: Measure, score: Score, grid: Grid) -> Number:
    found = measure.estimate(score, grid)
    return Number.share(found.value, found.interval) if found else Number("")


def one_model(score: Score, grid: Grid = DEFAULT_GRID) -> Summary:
    """Every figure that the model has, a row for each."""
    rows = [
        [measure.heading, Number.share(found.value), Number.range(found.interval)]
        for measure in catalogue.present([score], Detail.ONE_MODEL, grid)
        if (score.has_groups or not measure.of_curve) and (found := measure.estimate(score, grid))
    ]
    note = "The intervals cover the luck of the test sample, and not that of training."
    if score.has_groups:
        note = f"{captions.environments([score], grid)} {note}"
    if score.cells:
        worst = cells.worst(score.cells)
        note += f" The worst group is label {worst.label} with {worst.group}."
    return Summary("Figures", ["Figure", "Value", "95% interval"], rows, note)


def run_list(runs: Sequence[Run], grid: Grid = DEFAULT_GRID, *, narrow: bool = False) -> Summary:
    """A row for each run."""
    configs, judgements = [run.config for run in runs], [run.judgement for run in runs]
    detail = Detail.NARROW if narrow else Detail.USUAL
    shown = catalogue.present((run.score for run in runs), detail, grid)
    oracles = [" (oracle selection)" * (config.selection == "oracle") for config in configs]
    columns: list[tuple[str, Sequence[str]]] = [
        ("Name", [run.name for run in runs]),
        ("Dataset", naming.dataset_titles(configs)),
        ("Method", [run.method_title + own for run, own in zip(runs, oracles, strict=True)]),
        ("Seed", [Number(str(config.seed), config.seed) for config in configs]),
        (verdicts.heading(grid, judgements), list(map(VerdictCell, judgements))),
        *((m.heading, [Number.share(m.of(run.score, grid)) for run in runs]) for m in shown),
        ("Batch", [str(config.batch_size) for config in configs]),
    ]
    if not narrow:
        tasks = [c.held_out or number_text(c.train_betas or ()) for c in configs]
        columns.insert(3, ("Training β or held out", tasks))
        columns += [
            ("Steps", [Number.whole(run.steps) for run in runs]),
            ("Weight", [_setting(config.penalty_weight) for config in configs]),
            ("Width", [_setting(config.hidden) for config in configs]),
            ("Recipe", [config.recipe for config in configs]),
            ("Trained", [run.created for run in runs]),
        ]
    return Summary.of_columns("Runs", [*columns, ("Id", [run.id for run in runs])])


def held_out(runs: Iterable[Run], domains: Sequence[str]) -> Summary:
    """A row for the runs that differ only in their seed and their held-out domain."""
    scored = [(run, acc) for run in runs if (acc := catalogue.HELD_OUT.of(run.score)) is not None]
    labels = naming.labels([run.config for run, _ in scored], leave_out=["held_out"])
    found: dict[str, dict[str | None, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for (run, acc), label in zip(scored, labels, strict=True):
        found[label][run.config.held_out][run.config.seed] = acc
    rows = []
    for label, by_domain in found.items():
        columns = [by_domain[domain] for domain in domains]
        values = [list(column.values()) for column in (*columns, mean_by_seed(columns))]
        rows.append([label, *(_spread(Spread.of(own) if own else None) for own in values)])
    return Summary("Held-out accuracy", ["Held-out accuracy %", *domains, "Mean"], rows)


def differences(reference: str, pairings: Mapping[str, Pairing]) -> Summary:
    each = [pairing.differences for pairing in pairings.values()]
    shown = sorted({measure for own in each for measure in own}, key=catalogue.MEASURES.index)
    return Summary.of_columns(
        "Differences",
        [
            ("Run", list(pairings)),
            *(
                (m.title + m.span, [Number(own[m].points() if m in own else "") for own in each])
                for m in shown
            ),
            ("Seeds", [Number.whole(len(pairing.seeds)) for pairing in pairings.values()]),
            ("Reading", [pairing.reading() for pairing in pairings.values()]),
        ],
        f"Each run minus {reference}, in points. {METHOD} "
        "A difference is within the noise if its interval includes 0. Of twenty differences that "
        "are only noise, about one will still look real.",
        headline=headline(reference, pairings),
    )


def settings(groups: Sequence[SeedGroup]) -> Summary:
    """What most often explains why two papers' figures for one method differ."""
    configs = [group.config for group in groups]
    columns: Columns = [
        ("Run", group_labels(groups)),
        ("Dataset", naming.dataset_titles(configs)),
        ("Training β", [number_text(config.train_betas or ()) for config in configs]),
        ("Network", [config.network or "" for config in configs]),
        ("Batch", [Number(number_text(config.batch_size)) for config in configs]),
        ("Steps", _steps(groups)),
        ("Penalty weight", [_setting(config.penalty_weight) for config in configs]),
        ("Estimator", [config.estimator or "" for config in configs]),
        ("Selection", [config.selection or "" for config in configs]),
    ]
    return Summary.of_columns("Settings", [column for column in columns if any(column[1])])


def _gap_span(group: SeedGroup) -> list[str]:
    """The interval that its badge goes by."""
    if not ((judgement := group.judgement) and (span := judgement.gap_interval)):
        return []
    return [f"{judgement.shortcut} gap {span.percent()}".strip()]


def _spread(spread: Spread | None) -> Number:
    return Number(spread.percent(), 100 * spread.mean) if spread else Number("")


def _setting(value: float | None) -> Number:
    return Number("" if value is None else number_text(value), value)


def _seeds(group: SeedGroup) -> Number:
    count, shipped = len(group.runs), sum(run.shipped for run in group.runs)
    mark = " shipped" if group.shipped else f" ({shipped} shipped)" * bool(shipped)
    return Number(f"{count}{mark}", count)


def _steps(groups: Sequence[SeedGroup]) -> list[Number]:
    return [Number.whole(max(run.steps for run in group.runs)) for group in groups]


def _lengths(groups: Sequence[SeedGroup]) -> Columns:
    epochs = [_setting(round(group.runs[0].epochs, 1)) for group in groups]
    return [("Steps", _steps(groups)), ("Epochs", epochs)]
