import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _seeded():
    """A learner with no random_state draws from NumPy's global generator."""
    np.random.seed(0)


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public data sets, which are not part of the project."""
    folder = Path(os.environ.get("PRUDENT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no reference data: set PRUDENT_DATA to its folder")
    return folder
