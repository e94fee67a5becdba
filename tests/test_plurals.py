import pytest

from irm_core.common import plurals


@pytest.mark.parametrize(
    ("items", "most", "expected"),
    [
        ("", None, ""),
        ("a", None, "a"),
        ("ab", None, "a and b"),
        ("abc", 3, "a, b and c"),
        ("abcde", 2, "a, b and 3 more"),
    ],
)
def test_a_list_is_joined_as_in_a_sentence(items, most, expected):
    assert plurals.joined(items, most) == expected
