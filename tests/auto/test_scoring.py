import gzip
import io
import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import prudent
from prudent.auto.scoring import Scoring
from prudent.cli import main
from prudent.decisions.decider import Decider
from prudent.tables.files import contents, read_cells, streaming, write_batches
from tests.decisions.test_deciding import loans


def score(model, path, day_first=None, **deciding):
    with streaming.read_batches(path) as batches:
        scoring = Scoring(Decider(model, **deciding), batches, day_first)
        return pl.concat(scoring.frames()), scoring.findings()


@pytest.fixture
def in_batches(monkeypatch):
    def shrink():
        monkeypatch.setattr(contents, "BLOCK", 1024)
        monkeypatch.setattr(streaming, "BATCH_CELLS", 500)

    return shrink


def test_a_learner_with_its_own_way_with_blanks_keeps_it(tmp_path):
    x = np.random.default_rng(0).normal(size=100)
    model = prudent.NaiveBayesClassifier().fit({"a": x, "b": 2 * x}, np.where(x > 0, "up", "down"))
    (path := tmp_path / "new.csv").write_text("a,b\n0.2,\n1,2\n")
    assert score(model, path)[0].select("p_down", "p_up").to_numpy() == pytest.approx(
        model.predict_proba(path)
    )


def test_the_reading_options_apply(tmp_path):
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 12, 31), eager=True)
    model = prudent.TreeRegressor().fit({"day": days}, days.dt.month())
    (path := tmp_path / "new.csv").write_text("note,day\na,03/05/2024\n")
    assert [score(model, path, first)[0]["prediction"][0] for first in (True, False)] == [5, 3]


def test_names_that_the_model_knows_leave_no_doubt_about_the_header(tmp_path):
    model = prudent.TreeClassifier().fit({"colour": ["red", "blue"]}, ["hot", "cold"])
    (path := tmp_path / "new.csv").write_text("colour\nred\n")
    assert score(model, path)[1] == []


def test_an_input_column_called_risk_renames_only_the_decision(tmp_path):
    model = prudent.TreeClassifier().fit({"risk": ["red", "blue"]}, ["hot", "cold"])
    (path := tmp_path / "new.csv").write_text("risk\nred\n")
    frame, [finding] = score(model, path)
    assert {"prediction", "warnings", "prudent_action", "prudent_risk"} < set(frame.columns)
    assert "'prudent_'" in finding.message


def test_predicting_from_a_path_reports_the_rows_left_out(tmp_path):
    model = prudent.TreeRegressor().fit({"a": [1, 2], "b": [1, 2]}, [1, 2])
    (path := tmp_path / "new.csv").write_text("Sales\n\nname,a,b\nx,1,2\ny,2,3\nz,3,4\nTotal,6,9\n")
    with pytest.warns(UserWarning, match="Left out") as caught:
        assert len(model.predict(path)) == 3
    assert ["'Sales'" in str(caught[0].message), "as totals" in str(caught[1].message)] == [True, True]


ROWS = "".join(f"item {row},{row},{row % 7}.5\n" for row in range(400))
HEAD, TOTAL = "name,count,price\n", f"Total,{sum(range(400))},\n"
FILES = {
    "plain": HEAD + ROWS.rstrip(),
    "title and totals": "Sales in May\n\n" + HEAD + ",kg,$\n" + ROWS + "\n" + TOTAL + "\nSource: the shop\n",
    "false totals": HEAD + ROWS + "Total,12,\n",
    "unlabelled totals": HEAD + ROWS + TOTAL.removeprefix("Total"),
    "joined": HEAD + ROWS + "\n,,\n" + HEAD + ROWS + "\n" * 3000,
    "late value in an unnamed column": "name,count,price,\n" + ROWS + "last,1,2,note\n",
    "no header": ROWS,
    "short rows": HEAD + ROWS + "last,1\n" + ROWS,
    "one column": "count\n" + "1\n\n22\n" * 500,
    "quotes": HEAD + '"two\nlines, ""here""\n\nend",1,2\n5" nail,2,3\n' * 200,
    "late accent": HEAD + ROWS + "café,1,2\n",
    "decimal commas": (HEAD + ROWS).replace(",", ";").replace(".", ","),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\n"), ("cp1252", "\r\r\n"), ("utf-16", "\r\n")]
)
def test_batches_hold_what_the_whole_does(tmp_path, in_batches, name, encoding, newline):
    data = FILES[name].replace("\n", newline).encode(encoding)
    (path := tmp_path / "table").write_bytes(gzip.compress(data) if encoding == "utf-16" else data)
    whole = read_cells(path)
    in_batches()
    with streaming.read_batches(path) as batches:
        frames = list(batches.frames())
    assert len(frames) > 1
    assert_frame_equal(pl.concat(frames), whole.frame)
    assert (batches.n_rows, batches.findings, batches.decimal) == (
        len(whole.frame),
        whole.findings,
        whole.decimal,
    )


def test_currencies_may_not_be_mixed_across_batches(tmp_path, in_batches):
    model = prudent.TreeRegressor().fit({"price": [1.5, 2.5]}, [1, 2])
    rows = ["item,2\n"] * 1500
    rows[700], rows[-1] = "item,$2\n", "item,€2\n"
    (path := tmp_path / "new.csv").write_text("name,price\n" + "".join(rows), "utf-8")
    in_batches()
    with pytest.raises(prudent.InputError, match="the column's currency"):
        score(model, path)


@pytest.mark.parametrize(
    "last", ["a,1,2,3\n", '"open,1,2\n', "item,many,2\n", "item,1,inf\n", 'item,1,"2,5"\n']
)
def test_errors_name_the_row_of_the_file(tmp_path, in_batches, last):
    model = prudent.TreeRegressor().fit({"count": [1, 2], "price": [1.5, 2.5]}, [1, 2])
    (path := tmp_path / "new.csv").write_text(HEAD + ROWS * 3 + "item,1,2\n" + last)
    with pytest.raises(prudent.InputError, match=r"120[23]") as whole:
        model.predict(path)
    in_batches()
    with pytest.raises(prudent.InputError) as streamed:
        score(model, path)
    assert str(streamed.value).split("unlike")[0] == str(whole.value).split("unlike")[0]


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_a_streamed_file_is_decided_as_a_whole_one_is(tmp_path, in_batches, extension):
    """Only the last row shows that the day comes first, and that the comma marks thousands."""
    rng = np.random.default_rng(0)
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 12, 31), eager=True)
    past = pl.DataFrame({"day": days.dt.strftime("%m/%d/%Y"), "sum": rng.uniform(0, 9000, 366)})
    past = past.with_columns(size=rng.random(366), town=rng.choice(["a", "b"], 366))
    late = (days.dt.month() > 6) ^ (past["sum"] > 4000) ^ (past["size"] > 0.9)
    model = prudent.MinRiskClassifier(prudent.TreeClassifier(), reject_cost=0.2).fit(past, late)
    rows = [
        f"{1 + row % 12:02}/03/2024;{1 + row % 8},200;{row % 9 or ''};{'abc'[row % 3]}\n"
        for row in range(500)
    ]
    text = "".join(["day;sum;size;town\n", *rows, "25/03/2024;1,200.5;0;a\n"])
    (path := tmp_path / f"new.{extension}").write_text(text)
    if extension == "parquet":
        pl.read_csv(io.StringIO(text), separator=";", infer_schema=False).write_parquet(path)
    options = {"prices": {"size": 0.001}, "reasons": True}
    with pytest.warns(UserWarning, match="Drifted"):
        decided = model.decide(path, **options)
    whole, findings = score(model, path, **options)
    assert_frame_equal(whole.select(decided.columns), decided)
    assert {"size", "town"} < {finding.column for finding in findings if finding.kind == "drift"}
    in_batches()
    streamed = score(model, path, **options)
    assert_frame_equal(streamed[0], whole)
    assert streamed[1] == findings


@pytest.mark.parametrize("extension", ["csv", "tsv.gz", "parquet", "xlsx"])
def test_batches_are_written_as_one_table(tmp_path, extension):
    frame = pl.DataFrame(
        {"text": ["=a", "b", None, "d", "e"], "number": [1.5, 2, 3, 4, None], "row": range(5)}
    )
    write_batches(frame.iter_slices(2), path := tmp_path / f"out.{extension}")
    assert_frame_equal(prudent.read_table(path), frame)


def test_the_commands_take_costs_prices_and_reasons(tmp_path, monkeypatch, capsys, in_batches):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    X, y, _ = loans(600, 0)
    X.with_columns(y=y).write_csv("past.csv")
    X.with_columns(pl.col("noise") * 1000, debt=None).write_csv("new.csv")
    (tmp_path / "costs.csv").write_text("action;Good;Bad\napprove;0;5,5\ndecline;1;0\n")
    (tmp_path / "other.csv").write_text("action,good,fair\napprove,0,5\n")
    (tmp_path / "prices.csv").write_text("column,price\ndebt,0.01\n")
    _, out, _ = run(
        "learn past.csv --target y --budget 1e-9 --costs costs.csv --reject-cost 0.7 --out . --json"
    )
    assert json.loads(out)["costs"]["cost"]["value"] == prudent.load("model.prudent").estimates_["cost"].value
    assert "--costs costs.csv" in json.loads(out)["reproduce"]["command"]
    in_batches()
    status, out, err = run("predict model.prudent new.csv --prices prices.csv --reasons --json")
    rows = pl.DataFrame(json.loads(out), infer_schema_length=None)
    assert (status, len(rows), set(rows["risk_refer"]), rows.columns[-1]) == (0, 600, {0.7}, "reasons")
    assert "debt" in rows["ask_for"]
    assert (err.count("noise: Drifted"), err.count("debt: Having it is worth")) == (1, 1)
    _, out, _ = run("predict model.prudent new.csv --costs costs.csv --per amount --reject-cost inf")
    scaled = pl.read_csv(io.StringIO(out))
    assert "risk_refer" not in scaled.columns
    assert scaled["risk_approve"].to_numpy() == pytest.approx(rows["risk_approve"] * X["amount"])
    rated = "predict model.prudent past.csv --costs costs.csv --base-rate bad="
    assert run(rated + "2%")[:2] == (0, run(rated + "0.02")[1])
    for bad in (
        "--costs other.csv",
        "--per amount",
        "--prices costs.csv",
        "--costs costs.csv --out costs.csv",
    ):
        status, out, err = run(f"predict model.prudent new.csv {bad}")
        assert (status, out, err.count("\n")) == (2, "", 1)
