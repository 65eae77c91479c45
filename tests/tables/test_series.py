import numpy as np
import pandas as pd
import pytest

from prudent.tables.series import from_pandas


@pytest.mark.parametrize("dtype", ["string[pyarrow]", pd.StringDtype("pyarrow", na_value=np.nan)])
def test_arrow_text_is_coded_exactly_however_it_is_chunked(dtype):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("ab\0é"), rng.integers(20))) for _ in range(400)] + [None]
    cells = [words[at] for at in rng.integers(len(words), size=3000)]
    column = pd.Series(cells, dtype=dtype)
    for part, expected in [(column[7:], cells[7:]), (pd.concat([column[:500], column[500:]]), cells)]:
        coded = from_pandas(part)
        assert [coded.distinct[code] if code >= 0 else None for code in coded.codes] == expected
        assert len(coded.distinct) == len(set(expected) - {None})
