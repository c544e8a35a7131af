"""`aec papers`, as a user runs it."""

import json
import sys

import pytest

from aec.cli import main

QUICK = ("--only", "mcc-3", "--runs", "2")
PNG = b"\x89PNG"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["aec", "papers", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_each_run_draws_into_a_folder_of_its_own(run, tmp_path):
    for folder in ("aec-papers", "aec-papers-2"):
        status, out, _ = run(*QUICK)
        assert status == 0
        assert "Gradient descent needs" in out
        assert out.endswith(f"of 3 claims hold.\nFigures are in {folder}\n")
        assert (tmp_path / folder / "mcc-3.png").read_bytes().startswith(PNG)


def test_json_names_each_figure_and_verdict(run, tmp_path):
    status, out, _ = run(*QUICK, "--only", "density-7", "--json", "-o", "a [b]/c")
    experiments = json.loads(out)["experiments"]
    assert status == 0
    assert [experiment["name"] for experiment in experiments] == ["mcc-3", "density-7"]
    for experiment in experiments:
        assert (tmp_path / experiment["figure"]).read_bytes().startswith(PNG)
        assert experiment["claims"][0]["holds"] is True


def test_without_matplotlib_it_prints_the_claims_and_the_remedy(run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, out, err = run(*QUICK)
    assert status == 0
    assert "claims hold" in out
    assert "pip install matplotlib" in err
    assert not list(tmp_path.iterdir())


def test_no_figures_writes_nothing(run, tmp_path):
    assert run(*QUICK, "--no-figures")[0] == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("-o", "."), "mcc-3.png exists"),
        (("-o", "mcc-3.png"), "cannot make the folder"),
        (("--only", "mcc-9"), "Choose from mcc-1"),
        (("-o", "new", "--no-figures"), "Drop one"),
    ],
)
def test_a_refusal_is_one_line_and_touches_nothing(run, tmp_path, arguments, message):
    mine = tmp_path / "mcc-3.png"
    mine.write_text("mine")
    status, out, err = run(*QUICK, *arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert list(tmp_path.iterdir()) == [mine]
    assert mine.read_text() == "mine"
