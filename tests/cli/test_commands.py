import io
import json
import os
import subprocess
import sys
import tomllib
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import prudent
from prudent.tables.files import write_table

ODD_NAME = "[bold]:smile: 🙂\x1b[31m"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rng = np.random.default_rng(0)
    size = np.round(rng.normal(size=120), 2)
    table = {
        ODD_NAME: np.arange(120),
        "size": [f"{value:.3f}" for value in size],
        "postcode": rng.choice(["02139", "10001"], 120),
        "sold": np.where(size + rng.normal(0, 0.3, 120) > 0, "yes", "no"),
    }
    path = tmp_path_factory.mktemp("cli") / "sales.csv"
    pl.DataFrame(table).write_csv(path)
    return path


@pytest.fixture(scope="module")
def model(data):
    prudent.save(prudent.learn(data, "sold"), data.with_name("model.prudent"))
    return data.with_name("model.prudent")


def start_python(*arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(Path(prudent.__file__).parents[1])}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, text=True, **options)


def test_learn_prints_the_result_and_writes_two_files(run, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = run("learn", data, "--target", "sold")
    assert status == 0
    assert prudent.load("prudent-out/model.prudent").verdict_ in out
    assert all(text in out for text in ("Guessing", "(chosen)", "95% interval"))
    assert "[bold]:smile: 🙂\\x1b[31m: Left out" in out
    assert "\x1b" not in out + err
    assert Path("prudent-out/report.html").is_file()


def test_learn_prints_json(run, data, model, tmp_path):
    _, out, _ = run("learn", data, "--target", "sold", "--out", tmp_path / "a" / "b", "--json")
    result = json.loads(out)
    assert result["estimates"]["error"]["high"] == prudent.load(model).estimates_["error"].high
    assert Path(result["model"]).is_file()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, "Can't read"),
        ("", "empty"),
        ("x,sold\n", "no rows"),
        ("x,solds\n1,a\n2,b\n", "Did you mean 'solds'?"),
        ("x,sold\n1,a\n2,a\n", "only one class"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_the_output(run, tmp_path, contents, message):
    if contents is not None:
        (tmp_path / "in.csv").write_text(contents)
    (tmp_path / "model.prudent").write_text("precious")
    status, out, err = run("learn", tmp_path / "in.csv", "--target", "sold", "--out", tmp_path)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert (tmp_path / "model.prudent").read_text() == "precious"


def test_an_unusable_folder_is_found_before_learning(run, data, monkeypatch):
    monkeypatch.setattr(prudent, "learn", None)
    status, _, err = run("learn", data, "--target", "sold", "--out", data / "inside a file")
    assert status == 2
    assert "--out" in err


def test_ctrl_c_ends_quietly_and_writes_nothing(run, data, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("prudent.auto.search.trials.choose_stages", interrupt)
    status, out, _ = run("learn", data, "--target", "sold", "--out", tmp_path)
    assert (status, out, list(tmp_path.iterdir())) == (130, "", [])


def test_predict_keeps_the_input_and_agrees_with_the_library(run, model, tmp_path):
    new = tmp_path / "new.csv"
    new.write_text("postcode,size,extra\n02139,1.500,a\n99999,-1.0,b\n10001,,c\n")
    status, out, err = run("predict", model, new)
    assert status == 0
    added = "prediction,p_no,p_yes,action,risk,risk_no,risk_yes,ask_for,ask_value,warnings"
    assert out.startswith(f"postcode,size,extra,{added}\n02139,1.500,a,yes,")
    scored = pl.read_csv(io.StringIO(out))
    assert scored.select("p_no", "p_yes").to_numpy() == pytest.approx(prudent.load(model).predict_proba(new))
    assert scored["warnings"].is_not_null().to_list() == [False, True, False]
    assert "1 of 3" in err
    assert json.loads(run("predict", model, new, "--json")[1])[1]["prediction"] == "no"


def test_clashing_names_get_a_stated_prefix(run, model, data, tmp_path):
    run("predict", model, data, "--out", tmp_path / "once.csv")
    _, _, err = run("predict", model, tmp_path / "once.csv", "--out", tmp_path / "twice.parquet")
    twice = pl.read_parquet(tmp_path / "twice.parquet")
    assert twice["prediction"].to_list() == twice["prudent_prediction"].to_list()
    assert "'prudent_'" in err


def test_an_output_that_is_the_input_is_refused(run, model, data, tmp_path):
    before = data.read_bytes()
    (tmp_path / "link.csv").symlink_to(data)
    status, _, err = run("predict", model, data, "--out", tmp_path / "link.csv")
    assert (status, data.read_bytes()) == (2, before)
    assert "it is an input" in err


def test_a_closed_pipe_ends_quietly(model, data):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with start_python("-m", "prudent", "predict", model, data, **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == ""


def test_help_imports_nothing_heavy():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    out, imports = start_python("-X", "importtime", "-m", "prudent", "--help", **pipes).communicate()
    assert "predict" in out
    assert not {line.rpartition("|")[2].strip() for line in imports.splitlines()} & {
        "numpy",
        "polars",
        "rich",
    }


def test_version(run):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert run("--version") == (0, f"prudent {project['version']}\n", "")


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_names_that_polars_takes_for_patterns(run, tmp_path, extension):
    rows = range(300)
    table = pl.DataFrame(
        {
            "^price$": [f"${row},000.50" for row in range(1, 7)] * 50,
            "^($": [f"town {'abc'[row % 3]}" for row in rows],
            "*": [row % 5 or None for row in rows],
            "^.*$": [row % 9 / 2 for row in rows],
            "^day$": [date(2024, 1, 1 + row % 28) for row in rows],
            "^sold$": ["yes" if row % 5 > 2 else "no" for row in rows],
        }
    )
    data, scored = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    write_table(table, data)
    assert run("learn", data, "--target", "^sold$", "--out", tmp_path, "--budget", 0.01)[0] == 0
    assert run("predict", tmp_path / "model.prudent", data, "--out", scored)[0] == 0
    result = prudent.read_table(scored)
    assert result.columns[: table.width] == table.columns
    assert result["^price$"][0] == 1000.5
    assert result["prediction"].to_list() == table["^sold$"].to_list()
