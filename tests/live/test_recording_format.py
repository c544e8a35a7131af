import json
import os
import stat

import numpy as np
import pytest
import soundfile
from live_tools import examples, replay

from aec import AecError, Settings
from aec.audio.growing_wav import HEADER, GrowingWav
from aec.audio.notes import Notes
from aec.audio.recording import Recording, RecordingWriter


def write(folder, frames=(500, 500, 500)):
    writer = RecordingWriter(folder, Notes(rate=16000, far_channels=2, settings=Settings()))
    writer.append(np.full((frames[0], 2), 0.25), np.full(frames[1], 1.5), np.zeros(frames[2]))
    writer.save_notes()
    writer.close()
    return folder


def test_a_wav_is_whole_after_every_append(tmp_path):
    samples = np.random.default_rng(0).normal(size=(300, 2)).astype(np.float32)
    with (tmp_path / "a.wav").open("wb", 0) as file:
        wav = GrowingWav(file, 22050, 2)
        for end in (100, 200, 300):
            wav.append(samples[end - 100 : end])
            content = (tmp_path / "a.wav").read_bytes()
            assert int.from_bytes(content[4:8], "little") == len(content) - 8
            read, rate = soundfile.read(tmp_path / "a.wav", dtype="float32")
            np.testing.assert_array_equal(read, samples[:end])
            assert rate == 22050


@pytest.mark.skipif(os.name == "nt", reason="needs sparse files")
def test_a_recording_passes_the_wav_size_limit(tmp_path):
    write(tmp_path)
    skipped = 2**30 - 1000  # frames: a hole in the file stands for six hours at 48 kHz
    for name, channels in (("far", 2), ("mic", 1)):
        with (tmp_path / f"{name}.wav").open("wb", 0) as file:
            wav = GrowingWav(file, 16000, channels)
            wav.frames = skipped
            for value in (0.25, 0.5, 0.75):
                wav.append(np.full((700, channels), value))
        assert (tmp_path / f"{name}.wav").stat().st_size > 2**32 + HEADER.size
        end, _ = soundfile.read(tmp_path / f"{name}.wav", start=skipped, always_2d=True)
        np.testing.assert_array_equal(end[:, 0], np.repeat([0.25, 0.5, 0.75], 700))
    recording = Recording(tmp_path)
    assert recording.frames == skipped + 2100
    assert len(next(iter(replay(recording))))
    for path in tmp_path.glob("*.wav"):
        path.unlink()


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_is_private(tmp_path):
    folder = write(tmp_path / "new" / "take")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())}
    files = ("far.wav", "mic.wav", "out.wav", "recording.json")
    assert modes == {"take": 0o700} | dict.fromkeys(files, 0o600)


@pytest.mark.parametrize("name", ["recording.json", "far.wav", "out.wav"])
def test_never_overwrites_and_leaves_nothing_when_it_refuses(tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(AecError, match="never overwrites"):
        write(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "precious")]


def test_tracks_cut_unevenly_by_a_crash_replay_to_the_shorter(tmp_path):
    recording = Recording(write(tmp_path, (900, 500, 300)))
    with recording.mic_path.open("ab") as file:
        file.write(b"\x01\x02\x03\x04\x05")  # samples that the header does not count yet
    assert sum(map(len, recording.far_chunks())) == 500
    assert np.concatenate(list(recording.mic_chunks())).tolist() == [1.5] * 500
    assert sum(map(len, replay(recording))) == 500


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_manual_s_version_1_notes_replay(tmp_path, encoding):
    """Every later release must pass this as it stands."""
    (notes,) = examples("recordings.md", "json")
    (tmp_path / "recording.json").write_text(notes, encoding)
    mic = np.random.default_rng(0).uniform(-0.1, 0.1, 4 * 48000).astype(np.float32)
    soundfile.write(tmp_path / "mic.wav", mic, 48000, "FLOAT")
    soundfile.write(tmp_path / "far.wav", mic[::-1], 48000, "FLOAT")
    recording = Recording(tmp_path)
    assert recording.notes.format_version == 1
    out, bypassed = np.concatenate(list(replay(recording))), recording.notes.switches[-1].frame
    np.testing.assert_allclose(out[bypassed:], mic[bypassed:], atol=1e-6)
    assert not np.allclose(out[:bypassed], mic[:bypassed], atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2, "rate": "changed meaning"}, "format version 2"),
        ({"rate": 48000}, "another rate"),
        ({"switches": [{"frame": -1}]}, "damaged"),
        ({"settings": {"tail_ms": 1e12}}, "tail_ms"),
    ],
)
def test_wrong_notes_are_named(tmp_path, change, message):
    notes = write(tmp_path) / "recording.json"
    notes.write_text(json.dumps(json.loads(notes.read_text()) | change))
    with pytest.raises(AecError, match=message):
        Recording(tmp_path)


@pytest.mark.parametrize("name", ["recording.json", "mic.wav"])
def test_a_damaged_or_missing_file_is_named(tmp_path, name):
    (write(tmp_path) / name).write_bytes(b"\xff rubbish")
    with pytest.raises(AecError, match=name):
        Recording(tmp_path)
    (tmp_path / name).unlink()
    with pytest.raises(AecError, match=name):
        Recording(tmp_path)
