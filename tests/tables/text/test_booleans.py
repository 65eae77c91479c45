import polars as pl
import pytest

from prudent import InputError
from prudent.tables.text import BooleanFormat, infer_format, labelled


def test_only_true_and_false_make_a_boolean_column():
    cells = pl.Series(["TRUE", "false", " True", "NA", None])
    assert infer_format(cells).parse(cells).to_list() == [True, False, True, None, None]
    assert infer_format(pl.Series(["t", "f"])) is None
    assert infer_format(pl.Series(["true", "false", "maybe"])) is None


def test_a_stored_format_reads_other_clear_spellings():
    assert BooleanFormat().parse(pl.Series(["Yes", "0"])).to_list() == [True, False]
    with pytest.raises(InputError, match="'paid', row 2: 'maybe'"):
        BooleanFormat().parse(labelled(pl.Series(["true", "maybe"]), "paid"))
