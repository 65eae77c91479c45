import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public data sets, which are not part of the project."""
    folder = Path(os.environ.get("PRUDENT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no reference data: set PRUDENT_DATA to its folder")
    return folder
