import numpy as np
import pytest
from numpy.testing import assert_array_equal

from prudent.tables.distinct import hashes, identities, number_keys


def twin(keys):
    _, first_rows, codes = np.unique(keys, return_index=True, return_inverse=True)
    return first_rows.argsort().argsort()[codes], np.sort(first_rows)


@pytest.mark.parametrize(("n_rows", "n_keys"), [(0, 1), (1, 1), (1000, 3), (1023, 10**6), (5000, 2000)])
def test_numbering_matches_numpy(n_rows, n_keys):
    keys = np.random.default_rng(0).integers(n_keys, size=n_rows, dtype=np.uint64) << np.uint64(40)
    for found, expected in zip(number_keys(keys), twin(keys), strict=True):
        assert_array_equal(found, expected)


def test_identities_are_those_of_the_objects():
    objects = np.array([["a", None], [1.5, None]], dtype=object)[:, 0]
    assert identities(objects).tolist() == list(map(id, objects))


def test_hashes_tell_texts_apart():
    texts = np.array([f"{number % 5000}\N{DOG}" for number in range(20_000)])[::2]
    assert_array_equal(number_keys(hashes(texts))[0], twin(texts)[0])
