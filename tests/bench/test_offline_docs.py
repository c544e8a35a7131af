"""The examples in the pages on files, presets, comparing, simulating and the papers."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

ROOT = Path(__file__).parents[2]
WHOLE_PAPERS_RUN = re.compile(r"papers(?!.*--only)")  # tests/papers runs every experiment


@pytest.mark.parametrize("name", ["compare", "files", "presets", "simulate", "papers"])
def test_the_examples_run(aec, take, name):
    page = (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", page, re.M | re.S))
    shutil.copytree(ROOT / "recordings" / "demo", "recordings/demo")
    shutil.copy("voice.wav", "talker.wav")
    soundfile.write("both.wav", np.column_stack([take.mic, take.far]), 16000)
    Path("hall.toml").write_text(blocks.get("toml", ""))
    Path("mine.json").write_text(blocks.get("json", ""))

    commands = re.findall(r"^    aec (.*)", page, re.M)
    assert commands
    if "json" in blocks:
        commands.append("simulate --scene mine.json -o mine")
    for command in commands:
        if not WHOLE_PAPERS_RUN.match(command):
            quick = ["--jobs=1", "--no-mos"] if command.startswith("compare") else []
            status, out, err = aec(*shlex.split(command, comments=True), *quick)
            assert status == 0 and out, f"{command}: {err}"
    exec(blocks.get("python", ""), {})
