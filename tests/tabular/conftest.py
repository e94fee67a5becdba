import itertools

import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves a DataFrame as a new CSV file."""
    numbers = itertools.count()

    def save(frame, **options):
        frame.to_csv(path := tmp_path / f"{next(numbers)}.csv", **{"index": False} | options)
        return path

    return save
