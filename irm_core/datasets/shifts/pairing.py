"""From rows with a label and an attribute to groups: which attribute agrees with which label."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

from irm_core.datasets.images.arrangement import SPLITS, TRAIN, completed
from irm_core.datasets.images.photographs import some_of
from irm_core.datasets.labelling import Labelling
from irm_core.datasets.shifts.groups import GroupKey, Groups
from irm_core.tables import value_key

T = TypeVar("T")


def grouping(labelling: Labelling, rows: Mapping[T, int], noun: str) -> Groups[T]:
    """`rows` holds each example's row of the table, in scrambled order."""
    label_names, attribute_names = labelling.labels.names, labelling.groups.names
    labels, attributes = labelling.labels.codes.tolist(), labelling.groups.codes.tolist()
    splits = labelling.splits or [TRAIN] * len(labels)
    trained_on = [row for row in rows.values() if splits[row] == TRAIN] or rows.values()
    paired = _pairing(labelling, Counter((labels[row], attributes[row]) for row in trained_on))

    titles = {}
    for label, title in enumerate(label_names):
        usual = attribute_names[paired[label]]
        is_binary = len(attribute_names) == 2
        other = attribute_names[1 - paired[label]] if is_binary else f"other than {usual}"
        titles[GroupKey(label, True)] = f"label {title}, attribute {usual}"
        titles[GroupKey(label, False)] = f"label {title}, attribute {other}"

    files: dict[str, dict[GroupKey, list[T]]] = {s: {group: [] for group in titles} for s in SPLITS}
    for item, row in rows.items():
        files[splits[row]][GroupKey(labels[row], attributes[row] == paired[labels[row]])].append(
            item
        )
    if lacking := [split for split in SPLITS[1:] if not any(files[split].values())]:
        for group in titles:
            given = {split: files[split][group] for split in SPLITS}
            for split, part in completed(given, lacking).items():
                files[split][group] = part

    pairs = [f"{n} with {attribute_names[a]}" for n, a in zip(label_names, paired, strict=True)]
    notes = (f"A label agrees with one attribute: {some_of(pairs)}.",)
    attribute_of = {item: attributes[row] for item, row in rows.items()}
    return Groups(titles, files, notes, label_names, attribute_names, attribute_of, noun)


def _pairing(labelling: Labelling, both: Counter[tuple[int, int]]) -> list[int]:
    """For each label, the attribute of the same name, or else the one most typical of it."""
    labels = labelling.labels.names
    by_key = {value_key(name): code for code, name in enumerate(labelling.groups.names)}
    if set(by_key) == set(map(value_key, labels)):
        return [by_key[value_key(name)] for name in labels]
    of_label, of_attribute, rows = Counter[int](), Counter[int](), both.total()
    for (label, attribute), count in both.items():
        of_label[label] += count
        of_attribute[attribute] += count

    def excess(pair: tuple[int, int]) -> int:
        return both[pair] * rows - of_label[pair[0]] * of_attribute[pair[1]]

    ranked = sorted(sorted(both), key=excess, reverse=True)
    paired: dict[int, int] = {}
    for may_share in (False, True):  # there may be fewer attributes than labels
        for label, attribute in ranked:
            if label not in paired and (may_share or attribute not in paired.values()):
                paired[label] = attribute
    return [paired.get(label, 0) for label in range(len(labels))]
