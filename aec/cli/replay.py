"""`aec replay`"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aec.cli import batch, options
from aec.cli.terminal import print_json, printable
from aec.errors import AecError

if TYPE_CHECKING:
    from aec.engine import EchoCanceller
    from aec.offline import OfflineRun


def replay(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="FAR|RECORDING",
            help="What was played; or a recording, a folder with one pair, or one file with both.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The cleaned microphone.")
    ],
    mic: batch.Mic = None,
    canceller: options.Canceller = None,
    preset: options.Preset = None,
    no_suppress: options.NoSuppress = False,
    mic_channel: batch.MicChannel = None,
    far_channel: batch.FarChannels = None,
    no_line_up: batch.NoLineUp = False,
    json: options.Json = False,
) -> None:
    """Cancel the echo in a pair of files or a recording."""
    from aec.audio.files import audio_writer
    from aec.audio.pair import FilePair
    from aec.audio.recording import Recording, is_recording
    from aec.audio.reenactment import Reenactment
    from aec.engine import EchoCanceller
    from aec.offline import OfflineRun
    from aec.settings import load_settings

    signals: FilePair | Recording
    if mic is None and is_recording(source):
        if mic_channel is not None or far_channel:
            raise AecError("a recording's channels are fixed. Give its files as a pair to choose.")
        signals = Recording(source)
        inputs = [signals.far_path, signals.mic_path, signals.out_path]
        notes, far_channels = signals.notes, signals.notes.far_channels
    else:
        files = _pair_in(source) if mic is None and source.is_dir() else (source, mic)
        signals = FilePair(*files, far_channels=far_channel or (), mic_channel=mic_channel)
        inputs = [signals.far.path, signals.mic.path]
        notes, far_channels = None, signals.far_channels
    settings = load_settings(
        preset or (notes.settings if notes else None),
        canceller=canceller,
        suppress=False if no_suppress else None,
    )

    with (
        batch.progress_bar("Cancelling") as show,
        audio_writer(output, signals.rate, frames=signals.frames, inputs=inputs) as write,
    ):
        engine = (
            Reenactment(notes)
            if notes and not (canceller or preset or no_suppress)
            else EchoCanceller(signals.rate, preset=settings, far_channels=far_channels)
        )
        line_up = not (notes or no_line_up)
        run = OfflineRun(engine, signals.mic_chunks(), signals.far_chunks(), line_up=line_up)
        started, frames = time.perf_counter(), 0
        for chunk in run:
            write(chunk)
            frames += len(chunk)
            show(frames / max(1, signals.frames))

    summary = _summary(engine, run, output, frames, time.perf_counter() - started)
    if json:
        print_json(summary)
    else:
        print("\n".join(map(printable, _lines(summary))))


def _pair_in(folder: Path) -> tuple[Path, Path | None]:
    from aec.bench.clips import find_clips

    clips, failures = find_clips(folder)
    if not clips:
        raise AecError(failures[0].message)
    if len(clips) > 1:
        raise AecError(f"{folder} holds {len(clips)} pairs. Give the two files of one.")
    return clips[0].far, clips[0].mic


def _summary(
    engine: "EchoCanceller", run: "OfflineRun", output: Path, frames: int, elapsed_s: float
) -> dict[str, Any]:
    import msgspec

    stats, seconds = engine.stats, frames / engine.rate
    return {
        "output": str(output),
        "rate": engine.rate,
        "frames": frames,
        "seconds": seconds,
        "settings": msgspec.to_builtins(engine.settings),
        "erle_db": stats.mean_erle_db,
        "linear_erle_db": stats.mean_linear_erle_db,
        "delay_ms": stats.delay_ms,
        "offset_ms": run.offset_ms,
        "drift_ppm": stats.drift_ppm,
        "times_real_time": seconds / elapsed_s,
        "problems": msgspec.to_builtins(run.problems),
    }


def _lines(summary: dict[str, Any]) -> list[str]:
    rows = {
        "Wrote": "{output}: {seconds:.1f} s at {rate} Hz",
        "Canceller": "{settings[canceller]}, {times_real_time:.0f} times real time",
        "ERLE": "not measured: no echo was heard on its own",
    }
    if summary["erle_db"] is not None:
        rows["ERLE"] = "{erle_db:z.1f} dB while the far end alone was active"
    if summary["linear_erle_db"] not in (None, summary["erle_db"]):
        rows["Linear"] = "{linear_erle_db:.1f} dB of that before the suppressor"
    if summary["offset_ms"]:
        rows["Lined up"] = "the far end was shifted by {offset_ms:+.0f} ms"
    if summary["delay_ms"] is not None:
        rows["Delay"] = "{delay_ms:.0f} ms, drift {drift_ppm:+z.0f} ppm"
    return [f"{name:10} {text.format(**summary)}" for name, text in rows.items()] + [
        f"{'Problem':10} {problem['cause']} {problem['remedy']}" for problem in summary["problems"]
    ]
