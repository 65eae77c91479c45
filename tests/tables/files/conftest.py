import pytest

from prudent.tables.files import read_cells


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes, and gives the path."""

    def save(contents, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    return save


@pytest.fixture
def cells_of(saved):
    return lambda contents, **options: read_cells(saved(contents), **options)
