"""Files as people really have them, read and written."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from aec import AecError
from aec.audio import files
from aec.audio.chunks import Excerpt, recut
from aec.audio.files import AudioFile, audio_writer
from aec.audio.pair import FilePair

RATE = 16000
TONE = (0.5 * np.sin(2 * np.pi * 440 * np.arange(5 * RATE) / RATE)).astype(np.float32)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def error_db(samples):
    assert samples.shape == (len(TONE), 1)
    return 10 * np.log10(np.var(samples[:, 0] - TONE) / np.var(TONE) + 1e-20)


@pytest.mark.parametrize(
    ("container", "subtype", "most_db"),
    [
        ("WAV", "PCM_U8", -35),
        ("WAV", "PCM_16", -80),
        ("WAV", "PCM_32", -120),
        ("WAV", "DOUBLE", -120),
        ("WAV", "ULAW", -30),
        ("WAVEX", "PCM_24", -120),
        ("RF64", "FLOAT", -120),
        ("AIFF", "PCM_16", -80),
        ("FLAC", "PCM_16", -80),
        ("OGG", "VORBIS", -25),
        ("OGG", "OPUS", -20),
        ("MP3", "MPEG_LAYER_III", -20),
    ],
)
def test_every_format_is_read_whole_and_in_time(container, subtype, most_db):
    soundfile.write("sound", TONE, RATE, subtype, format=container)
    file = AudioFile("sound")
    assert (file.rate, file.frames) == (RATE, len(TONE))
    assert error_db(file.read()) < most_db


@pytest.mark.parametrize("declared", [0, 2000, 0x7FFFFFFF, 0xFFFFFFFF])
@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT"])
def test_an_unfinished_wav_is_read_to_its_end(declared, subtype):
    soundfile.write("sound.wav", TONE, RATE, subtype)
    content = bytearray(Path("sound.wav").read_bytes())
    at = content.index(b"data") + 4
    content[at : at + 4] = struct.pack("<I", declared)
    content[4:8] = struct.pack("<I", min(declared + at - 4, 0xFFFFFFFF))
    Path("sound.wav").write_bytes(content)
    assert error_db(AudioFile("sound.wav").read()) < -80


def test_an_unfinished_rf64_is_read_to_its_end():
    soundfile.write("sound.wav", TONE, RATE, format="RF64")
    content = bytearray(Path("sound.wav").read_bytes())
    at = content.index(b"ds64") + 8
    content[at : at + 24] = bytes(24)
    Path("sound.wav").write_bytes(content)
    assert error_db(AudioFile("sound.wav").read()) < -80


@pytest.mark.parametrize("tail", [b"LIST\x0c\0\0\0INFOabcdefgh", b"TAG" + bytes(125)])
def test_a_tag_after_the_samples_is_not_sound(tail):
    soundfile.write("sound.wav", TONE, RATE)
    Path("sound.wav").write_bytes(Path("sound.wav").read_bytes() + tail)
    assert error_db(AudioFile("sound.wav").read()) < -80


def test_resampling_adds_no_delay():
    soundfile.write("sound.wav", 0.5 * np.sin(2 * np.pi * 440 * np.arange(220500) / 44100), 44100)
    assert error_db(AudioFile("sound.wav").read(RATE)) < -50


def test_stray_wild_samples_become_silence():
    damaged = TONE.copy()
    damaged[[10, 20, 30]] = np.nan, np.inf, 1e30
    soundfile.write("sound.wav", damaged, RATE, "FLOAT")
    heard = np.concatenate(list(FilePair("sound.wav", "sound.wav").mic_chunks()))
    assert list(np.flatnonzero(heard != TONE)) == [10, 20, 30]
    assert not heard[[10, 20, 30]].any()


def test_a_wav_keeps_samples_past_full_scale_and_a_flac_says_that_it_cannot(caplog):
    for name in ("out.wav", "out.flac"):
        with audio_writer(name, RATE, frames=3) as write:
            write(np.array([2, -2, 0.5]))
    assert list(soundfile.read("out.wav")[0]) == [2, -2, 0.5]
    assert soundfile.read("out.flac")[0] == pytest.approx([1, -1, 0.5], abs=1e-6)
    assert caplog.messages == ["2 samples were clipped in out.flac. A .wav output never clips."]


def test_a_wav_past_the_size_limit_is_written_as_rf64(monkeypatch):
    monkeypatch.setattr(files, "MAX_WAV_BYTES", 1000)
    with audio_writer("out.wav", RATE, frames=len(TONE)) as write:
        write(TONE)
    assert soundfile.info("out.wav").format == "RF64"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and modes")
def test_no_link_leads_an_output_onto_an_input():
    soundfile.write("in.wav", TONE, RATE)
    Path("soft.wav").symlink_to("in.wav")
    Path("hard.wav").hardlink_to("in.wav")
    for name in ("soft.wav", "hard.wav"):
        writer = audio_writer(name, RATE, frames=1, inputs=["in.wav"])
        with pytest.raises(AecError, match="is an input"), writer:
            pass


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and modes")
def test_a_replaced_file_stays_private():
    Path("out.wav").touch(0o600)
    with audio_writer("out.wav", RATE, frames=len(TONE)) as write:
        write(TONE)
    assert Path("out.wav").stat().st_mode & 0o777 == 0o600


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(
    cuts=st.lists(st.integers(0, 100), max_size=6).map(sorted),
    size=st.integers(1, 120),
    frames=st.integers(1, 150),
)
def test_streams_are_cut_anew_without_loss(cuts, size, frames):
    samples = np.arange(1, 101)
    pieces = list(recut(np.split(samples, cuts), size, frames))
    assert {len(piece) for piece in pieces[:-1]} <= {size}
    assert list(np.concatenate(pieces)) == list(np.pad(samples, (0, 50))[:frames])
    excerpt = Excerpt(size, frames)
    for chunk in np.split(samples, cuts):
        excerpt.add(chunk)
    assert list(excerpt.samples) == list(samples[size : size + frames])
