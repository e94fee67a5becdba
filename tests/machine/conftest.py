import pytest

from tests.machine.stand_ins import Machine, forget


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """It has no GPU until a test gives it one."""
    forget()
    yield Machine(monkeypatch, tmp_path)
    forget()
