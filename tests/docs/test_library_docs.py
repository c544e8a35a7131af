"""The examples in the README and in the pages on the library and plug-ins."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(name, language):
    page = (ROOT / name).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", page, re.M | re.S)
    assert found
    return "\n".join(found)


def run_aec(*arguments):
    return subprocess.check_output([sys.executable, "-m", "aec", *arguments], text=True)


@pytest.fixture(autouse=True)
def in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "recordings" / "demo", tmp_path / "recordings" / "demo")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["README.md", "docs/library.md"])
def test_the_library_examples_run(name):
    names = {}
    exec(blocks(name, "python"), names)
    assert names["clean"].std() < 0.7 * names["mic"].std()


def test_the_example_plug_in_cancels_echo_in_commands():
    Path("block_lms.py").write_text(blocks("docs/plugins.md", "python"))
    entries = tomllib.loads(blocks("docs/plugins.md", "toml"))["project"]["entry-points"]
    ((name, target),) = entries["aec.cancellers"].items()
    (info := Path("block_lms-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: block-lms\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[aec.cancellers]\n{name} = {target}\n")

    (command,) = re.findall(r"^    aec (.*)", (ROOT / "docs/plugins.md").read_text("utf-8"), re.M)
    summary = json.loads(run_aec(*shlex.split(command), "--json"))
    assert summary["settings"]["canceller"] == name and summary["linear_erle_db"] > 3
    assert name in run_aec("compare", "recordings/demo", "--no-mos", "--json")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
