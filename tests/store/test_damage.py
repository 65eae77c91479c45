"""Whatever is in a file, loading it gives a working model or one line of error."""

import copy
import io
import json
import pickle
import random
import zipfile

import numpy as np
import polars as pl
import pytest
from numpy.lib import format as npy

import prudent
from prudent import InputError
from prudent.store.archive import FORMAT, MANIFEST, pack, seal, unpack
from prudent.store.encoding import Encoder
from tests.learners.common.roster import LEARNERS, outputs
from tests.store.goldens import CASES, FOLDER

TREE = FOLDER / "TreeClassifier.prudent"
N_MUTATIONS = 150
ODD_VALUES = [None, True, -1, 0, 1, 2, 10**30, 0.5, "", "x\ny", [], {}, {"tuple": []}, {"float": "nan"}]


@pytest.fixture
def load(tmp_path):
    def from_bytes(contents):
        (tmp_path / "model").write_bytes(contents)
        return prudent.load(tmp_path / "model")

    return from_bytes


@pytest.fixture
def refusal(load):
    def message_for(contents):
        with pytest.raises(InputError, match=r"\A[^\n]{,500}\Z") as caught:
            load(contents)
        return str(caught.value)

    return message_for


def opened(path):
    with path.open("rb") as file:
        return unpack(file)


def rezipped(changes, compression=zipfile.ZIP_STORED):
    """The tree's file with some members replaced, and with checksums that are right."""
    file = io.BytesIO()
    with zipfile.ZipFile(TREE) as old, zipfile.ZipFile(file, "w") as new:
        for name in dict.fromkeys([*old.namelist(), *changes]):
            if name in changes:
                new.writestr(name, changes[name], compression)
            else:
                new.writestr(name, old.read(name))
    return seal(file)


def npy_header(shape, descr="<f8"):
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"shape": shape, "descr": descr, "fortran_order": False})
    return header.getvalue()


def test_an_unchanged_copy_loads(load):
    assert load(rezipped({})).get_depth() == load(pack(*opened(TREE))).get_depth() == 4


def test_a_file_cut_short_or_added_to(refusal):
    whole = TREE.read_bytes()
    for length in [*range(0, len(whole), 211), *range(len(whole) - 40, len(whole))]:
        assert "damaged" in refusal(whole[:length])
    for longer in (whole + b"\0", b"\0" + whole, whole + whole):
        assert "damaged" in refusal(longer)


def test_one_flipped_bit(refusal):
    whole = TREE.read_bytes()
    for position in [*range(60), *range(60, len(whole), 37), *range(len(whole) - 100, len(whole))]:
        flipped = bytearray(whole)
        flipped[position] ^= 1 << position % 8
        assert "damaged" in refusal(flipped)


def test_other_kinds_of_file(refusal):
    arrays = io.BytesIO()
    np.savez(arrays, np.eye(2))
    for contents in (CASES.read_bytes(), pickle.dumps(prudent.load(TREE)), arrays.getvalue()):
        assert "not a model file" in refusal(contents)


def test_a_newer_format(refusal):
    message = refusal(rezipped({MANIFEST: json.dumps({"format": FORMAT + 1, "anything": "else"})}))
    assert f"has format {FORMAT + 1}" in message
    assert "upgrade" in message


@pytest.mark.parametrize("name", [MANIFEST, "0.npy", "extra.npy"])
def test_a_zip_bomb_is_not_unpacked(name, refusal):
    bomb = bytes(rezipped({name: b" " * 10**7}, zipfile.ZIP_DEFLATED))
    assert "larger than the file" in refusal(bomb)
    understated = bomb.replace((10**7).to_bytes(4, "little"), (10).to_bytes(4, "little"))
    assert "compressed" in refusal(seal(io.BytesIO(understated)))


@pytest.mark.parametrize(
    "contents",
    [
        npy_header((2**40, 8)),
        npy_header((2**60,), "|S0"),
        npy_header((1,), "|O") + pickle.dumps(None).ljust(8),
        npy_header((1,), [("field", "<f8")]) + bytes(8),
        npy_header((1,)) + bytes(16),
    ],
    ids=["huge", "huge and empty", "pickle", "records", "too long"],
)
def test_an_array_that_is_not_what_it_claims(contents, refusal):
    assert "not a plain array" in refusal(rezipped({"0.npy": contents}))


@pytest.mark.parametrize("depth", [100, 100_000])
def test_deep_nesting(depth, refusal):
    manifest = f'{{"format": 1, "model": {"[" * depth}{"]" * depth}}}'
    assert "damaged" in refusal(rezipped({MANIFEST: manifest}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.update(learner="os.system"), "has the learner 'os.system'"),
        (lambda model: model.update(learner="TreeRegressor"), "criterion"),
        (lambda model: model["parameters"].update(depth=1), "parameter 'depth'.*upgrade"),
        (lambda model: model["parameters"].update(n_jobs="all"), "n_jobs"),
        (lambda model: model["fitted"].update(predict=1), "attribute 'predict'"),
        (lambda model: model["fitted"].update(n_features_in_=2), "columns do not fit"),
        (lambda model: model["fitted"].update(class_order_=model["fitted"]["classes_"]), "class_order_"),
        (lambda model: model["fitted"]["classes_"].update(objects=list("aab")), "classes"),
        (lambda model: model["fitted"]["trees_"].update(part="Popen"), "has the part 'Popen'"),
        (lambda model: model["fitted"]["trees_"]["fields"].update(more=1), "field 'more'"),
        (lambda model: model["fitted"]["findings_"][0]["fields"].update(message=3), "message of Finding"),
        (lambda model: model["fitted"].clear(), "one fitted model"),
    ],
)
def test_a_wrong_manifest_is_named(change, message, load):
    model, arrays = opened(TREE)
    change(model)
    with pytest.raises(InputError, match=message):
        load(pack(model, arrays))


def test_no_fitted_attribute_may_be_missing(refusal):
    model, arrays = opened(TREE)
    for name in model["fitted"]:
        fitted = {other: value for other, value in model["fitted"].items() if other != name}
        used = {file: array for file, array in arrays.items() if f'"{file}"' in json.dumps(fitted)}
        assert "damaged" in refusal(pack(model | {"fitted": fitted}, used))


def test_what_is_younger_than_the_file_takes_its_default(load):
    model, arrays = opened(TREE)
    del model["parameters"]["validation_fraction"], model["fitted"]["schema_"]["fields"]["findings"]
    tree = load(pack(model, arrays))
    assert tree.validation_fraction == prudent.TreeClassifier().validation_fraction
    assert tree.schema_.findings == ()


def places_in(node):
    """Every (container, key) in a manifest."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places_in(node[key])


def mutate_manifest(model, arrays, rng):
    places = list(places_in(model))
    # Long lists of names would otherwise draw most of the changes.
    weights = [1 / len(node) if isinstance(node, list) else 1 for node, _ in places]
    (node, key), (other, other_key) = rng.choices(places, weights, k=2)
    match rng.randrange(4):
        case 0:
            del node[key]
        case 1:
            node[key], other[other_key] = copy.deepcopy(other[other_key]), copy.deepcopy(node[key])
        case _:
            node[key] = rng.choice(ODD_VALUES)


def mutate_form(model, arrays, rng):
    array = arrays[name := rng.choice(sorted(arrays))]
    arrays[name] = rng.choice(
        [
            *(array[:0], array[1:], array[::-1], array[None], array[..., :1], array.T, array.ravel()),
            *(np.array(1, array.dtype), np.concatenate([array, array]), np.asfortranarray(array)),
            array.astype(rng.choice(["?", "i1", "u8", "i8", "f4", "f8", ">i8", ">f8"])),
        ]
    )


def mutate_cell(model, arrays, rng):
    names = [name for name in sorted(arrays) if arrays[name].size]
    [name] = rng.choices(names, [1 if arrays[name].dtype == float else 5 for name in names])
    array = arrays[name]
    cell = rng.randrange(array.size)
    if array.dtype.kind == "f":
        array.flat[cell] = rng.choice([np.nan, np.inf, -1, 0, 1e300, 1e-300])
    else:
        array.flat[cell] ^= np.array(1 << rng.randrange(8 * array.itemsize), np.uint64).astype(array.dtype)


@pytest.mark.filterwarnings("ignore:(invalid value|overflow) encountered in cast")
@pytest.mark.parametrize("mutate", [mutate_manifest, mutate_form, mutate_cell])
@pytest.mark.parametrize("name", [*(learner.__name__ for learner in LEARNERS), "Blend"])
def test_a_well_formed_file_with_wrong_contents(name, mutate, load):
    original = opened(FOLDER / f"{name}.prudent")
    cases = pl.concat([prudent.read_table(CASES)] * 2)
    shape, refusals = outputs(load(pack(*original)), cases).shape, []
    for seed in range(N_MUTATIONS):
        encoded, arrays = copy.deepcopy(original)
        mutate(encoded, arrays, random.Random(f"{name} {seed}"))
        try:
            model = load(pack(encoded, arrays))
            found = outputs(model, cases)
            assert found.shape == shape
            assert np.isfinite(found).all()
            assert len(model.warnings(cases[:1])) == len(model.predict(cases[:1])) == 1
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) > N_MUTATIONS / 5
    assert not any("\n" in message for message in refusals)


def test_rules_that_name_a_level_that_the_column_lacks(load):
    tree = prudent.TreeClassifier(multiway=True).fit([["a"], ["b"], ["c"]], [0, 1, 2])
    tree.trees_.lists[-1] = 99
    encoder = Encoder()
    with pytest.raises(InputError):
        load(pack(encoder.encode(tree, "model"), encoder.arrays)).rules()
