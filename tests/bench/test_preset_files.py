"""Presets, and `aec presets`."""

from pathlib import Path

import msgspec
import pytest

from aec.settings import Settings, load_settings


def test_the_default_preset_shows_the_real_defaults():
    assert msgspec.structs.replace(load_settings(), description="") == Settings()


def test_the_built_in_presets_are_listed(aec):
    presets = aec.json("presets")
    assert presets.keys() == {"laptop", "linear-only", "reverberant", "voice-agent"}
    assert presets["linear-only"]["suppress"] is False
    assert "reverberant: A hall" in aec("presets").out


def test_a_preset_of_format_1_as_notepad_saves_it(tmp_path):
    text = """format_version = 1
description = "Büro"
canceller = "nlms"
tail_ms = 250
max_delay_ms = 500.5
suppress = false
suppression_strength = 2
"""
    (tmp_path / "mine.toml").write_text(text, "utf-8-sig", newline="\r\n")
    assert load_settings(tmp_path / "mine.toml") == Settings(
        description="Büro",
        canceller="nlms",
        tail_ms=250,
        max_delay_ms=500.5,
        suppress=False,
        suppression_strength=2,
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"tial_ms = 400", "unknown field `tial_ms`"),
        (b"tail_ms = 1e9", "<= 2000.0 - at `$.tail_ms`"),
        (b"tail_ms = nan", "tail_ms"),
        (b'suppress = "no"', "Expected `bool`"),
        (b'canceller = "nlsm"', "no canceller called nlsm"),
        (b"suppression_strength = 1,5", "line 1"),
        pytest.param(b"x = " + b"[" * 5000, "not valid TOML", id="deep"),
        pytest.param(b"#" * 70000, "over 64 KiB", id="long"),
        ("tail_ms = 400".encode("utf-16"), "Save it as UTF-8"),
        (b"", "sets nothing"),
        (b"format_version = 2\nnew_key = 1", "Upgrade aec"),
    ],
)
def test_a_bad_preset_gets_one_line(aec, content, cause):
    Path("mine.toml").write_bytes(content)
    assert cause in aec.refusal("presets", "--preset", "mine.toml")
