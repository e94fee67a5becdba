"""The type of a column: what it is guessed to be, unless the user says."""

import re
from collections import Counter

from irm_core.common import InputError, checks
from irm_core.datasets.labelling import Labelling
from irm_core.datasets.tabular import dates, quantities
from irm_core.tables import Column, ids, units, value_key
from irm_core.tables.cells import are_two_letters, plain_number

NUMBER, CODE, DATE, TEXT, ID = "number", "code", "date", "text", "id"
WORDS, EMPTY = "words", "empty"
"""The training rows decide whether words are codes, free text or ids."""

_LETTER_AND_DIGITS = re.compile(r"[A-Za-z]\d+(\.\d+)?")


def guess(column: Column) -> str:
    if ids.is_id(column) or units.holds_people(column):
        return ID
    if ids.has_code_name(column.name):
        return CODE
    if column.table.stored_numbers(column.name) is not None:
        return NUMBER
    if column.is_mostly_numbers():
        return CODE if _are_padded(column) else NUMBER
    if column.missing().all():
        return EMPTY
    if dates.format_of(column):
        return DATE
    return NUMBER if quantities.are_amounts(column) else WORDS


def _are_padded(column: Column) -> bool:
    """As 007 is beside 120. A stray 07 among 5 and 8 is only a slip."""
    padded = (cell for cell in column.cells if cell[:1] == "0" and cell[1:].isdecimal())
    if not (width := len(next(padded, ""))):
        return False
    return all(len(text) >= width for text in column.texts_or_empty() if text.isdecimal())


def have_letters(column: Column) -> bool:
    """Whether its only cells that are no numbers are several codes, as V12 and E805 beside 250."""
    others = {text for text in set(column.texts_or_empty()) if text and not plain_number(text)}
    return len(others) > 1 and all(map(_LETTER_AND_DIGITS.fullmatch, others))


def words_of(column: Column) -> list[str]:
    """Each value in one spelling, and empty where there is none."""
    texts = column.texts_or_empty()
    keys = {text: value_key(text.rstrip(".,;") or text) for text in set(texts)}
    return [keys[text] for text in texts]


def in_one_case(words: list[str]) -> list[str]:
    """Of M, m and F, the rarer spelling becomes the commoner."""
    if not are_two_letters(set(words) - {""}):
        return words
    usual = {word.lower(): word for word, _ in reversed(Counter(words).most_common())}
    return [usual[word.lower()] for word in words]


def check_classes(labelling: Labelling, source: str) -> None:
    """Many classes that have numbers have them in a row, or nearly."""
    labels, name = labelling.labels, labelling.columns["label"]
    if len(labels.names) <= ids.FEW_VALUES or not labels.are_numbers:
        return
    numbers = [float(value_key(text)) for text in labels.names]
    if any(number % 1 for number in numbers) or len(numbers) < 0.9 * (numbers[-1] - numbers[0]):
        raise InputError(
            f"{source}: the label {checks.shown(name)} looks like a measurement, with "
            f"{len(numbers):,} values from {numbers[0]:g} to {numbers[-1]:g}, and only classes "
            "can be predicted. Put the values in a few classes. If they are classes already, "
            f"give the column the type code (--types {checks.shown(f'{name}={CODE}')})."
        )
