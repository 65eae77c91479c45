import pytest

from prudent.tables.levels import BLANK, UNSEEN, LevelFinder, learn_levels


@pytest.mark.parametrize(
    ("counts", "names", "findings"),
    [
        ({"Yes": 5, "yes": 4, "yes ": 0, "No": 4, "no": 4}, ("Yes", "No"), ["merged_spellings"]),
        ({"male": 5, "Male": 5, " MALE": 5}, ("MALE",), ["merged_spellings"]),
        ({"New  York": 5, "New York": 5, "new York": 5}, ("New York",), ["merged_spellings"]),
        ({"caf\u00e9": 1, "cafe\u0301": 1}, ("caf\u00e9",), ["merged_spellings"]),
        ({"DE": 90, "de": 1}, ("DE",), ["merged_spellings"]),
        ({"AA": 81, "Aa": 18, "aa": 1}, ("AA", "Aa", "aa"), ["case_matters"]),
        ({"AaBb": 3, "aabb": 2}, ("AaBb", "aabb"), ["case_matters"]),
        ({"b": 1, "A": 1, "C": 1, " ": 9, "unused": 0}, ("A", "b", "C"), []),
    ],
)
def test_spellings(counts, names, findings):
    for order in (counts, dict(reversed(counts.items()))):
        levels = learn_levels(list(order), order.values(), "column")
        assert levels.names == names
        assert [finding.kind for finding in levels.findings] == findings


@pytest.mark.parametrize(
    ("names", "text", "level"),
    [
        (["No", "Yes"], " YES", 1),
        (["No", "Yes"], "  ", BLANK),
        (["AA", "Aa"], "Aa ", 1),
        (["AA", "Aa"], "aa", UNSEEN),
        (["10001", "02139"], "2139", 1),
        (["1.1", "1.10"], "1.100", UNSEEN),
        (["1", "2"], "yes", UNSEEN),
    ],
)
def test_finding_a_level(names, text, level):
    assert LevelFinder(names)(text) == level
