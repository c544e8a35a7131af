import shlex
import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from live_tools import AEC, erle_db, examples, require

import aec
from aec.live.pcm import PcmFilter
from aec.samples import from_float32
from aec.simulation.demo import demo_take

TAKE = demo_take(16000)
FRAMES = np.c_[TAKE.far, TAKE.mic][: 6 * 16000 + 77]
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 700), st.lists(st.integers(0, 5600), max_size=6), st.booleans())
def test_how_the_bytes_are_cut_changes_nothing(count, cuts, line_up):
    frames = FRAMES[16000 : 16000 + count]
    pcm = PcmFilter(aec.EchoCanceller(16000, chunk_size=160), "<f4", line_up=line_up)
    content = frames.tobytes()
    out = b"".join(pcm.feed(content[a:b]) for a, b in pairwise([0, *sorted(cuts), 5600]))
    padded = np.pad(frames, ((0, 960 - count), (0, 0)))
    whole = aec.EchoCanceller(16000, chunk_size=160).process(padded[:, 1], padded[:, 0])
    assert out + pcm.finish() == whole[160 * line_up :][:count].tobytes()


def test_each_block_is_answered_before_the_next_is_sent():
    frames, answers = from_float32(FRAMES, np.int16), []
    with subprocess.Popen([*AEC, "pipe"], **PIPES) as process:
        for block in np.split(frames[:96000], 600):
            process.stdin.write(block.tobytes())
            process.stdin.flush()
            answers.append(process.stdout.read(320))
        assert process.communicate() == (b"", b"")
    assert process.returncode == 0
    out = np.frombuffer(b"".join(answers), "<i2")
    assert erle_db(frames[48000:96000, 1], out[48000:]) > 20


@pytest.mark.parametrize("tool", ["sox", "ffmpeg"])
def test_the_manual_s_pipelines_clean_a_pair(tmp_path, tool):
    require([name for name in (tool, "bash") if not shutil.which(name)])
    for name, samples in zip(("far", "mic"), FRAMES.T, strict=True):
        soundfile.write(tmp_path / f"{name}.wav", samples, 16000)
    (pipeline,) = (one for one in examples("live.md", "sh") if one.startswith(tool))
    script = f'set -o pipefail; aec() {{ {shlex.join(AEC)} "$@"; }}\n{pipeline}'
    subprocess.run(["bash", "-c", script], cwd=tmp_path, stdin=subprocess.DEVNULL, check=True)
    clean, rate = soundfile.read(tmp_path / "clean.wav")
    assert (len(clean), rate) == (len(FRAMES), 16000)
    assert erle_db(FRAMES[48000:, 1], clean[48000:]) > 20


def test_a_silent_stereo_far_end_leaves_the_microphone_lined_up_and_is_named():
    voice = TAKE.mic[: 4 * 22050 + 5]
    frames = np.c_[0 * voice, 0 * voice, voice]
    options = ["--rate", "22050", "--format", "f32le", "--far-channels", "2", "--line-up"]
    done = subprocess.run([*AEC, "pipe", *options], input=frames.tobytes(), capture_output=True)
    np.testing.assert_allclose(np.frombuffer(done.stdout, "<f4"), voice, atol=1e-6)
    assert b"far end is silent" in done.stderr


def test_a_cut_frame_is_named_and_the_rest_is_kept():
    done = subprocess.run([*AEC, "pipe"], input=bytes(4 * 200 + 3), capture_output=True)
    assert (done.returncode, len(done.stdout)) == (1, 400)
    assert b"inside a frame" in done.stderr


@pytest.mark.parametrize("size", [640, 640_000])
def test_a_reader_that_leaves_ends_it_quietly(size):
    with subprocess.Popen([*AEC, "pipe"], **PIPES) as process:
        process.stdout.close()
        process.stdout = None
        assert process.communicate(bytes(size), timeout=60)[1] == b""
