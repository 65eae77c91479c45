"""A model saved by any release opens in this one. If a test here fails, mend the code, not the file."""

import json
import re
import zipfile

import pytest
from numpy.testing import assert_allclose

import prudent
from prudent.store.catalog import PARTS
from tests.learners.common.roster import LEARNERS
from tests.store.goldens import FOLDER, answers

FILES = sorted(FOLDER.glob("*.prudent"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_an_old_model_answers_as_it_did(path):
    found, expected = answers(prudent.load(path)), json.loads(path.with_suffix(".json").read_text())
    # Sums in float32 differ in their last digits from one processor to another.
    tolerance = 1e-4 if path.stem.startswith(("Blend", "Neural", "SVM")) else 1e-9
    assert_allclose(found.pop("outputs"), expected.pop("outputs"), rtol=tolerance, atol=tolerance / 100)
    assert found == expected


def test_every_learner_has_a_golden_file():
    missing = {learner.__name__ for learner in LEARNERS} - {path.stem for path in FILES}
    assert not missing, "Run: python -m tests.store.goldens"


def test_every_part_is_in_a_golden_file():
    manifests = "".join(zipfile.Path(path, "manifest.json").read_text() for path in FILES)
    assert set(re.findall(r'"part":"(\w+)"', manifests)) == set(PARTS)
