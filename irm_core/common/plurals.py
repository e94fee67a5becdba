"""Counts in words."""


def count(number: float, noun: str) -> str:
    return f"{number:,.12g} {noun}{'s' * (number != 1)}"
