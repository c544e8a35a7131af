"""What a live run prints when it ends."""

import os
import shlex
import subprocess
from dataclasses import asdict
from pathlib import Path

from aec.cli.terminal import print_json, printable
from aec.live.duplex import Duplex
from aec.metrics.stats import Stats


def print_summary(duplex: Duplex, cpu_share: float, *, json: bool) -> None:
    stats, recording = duplex.stats, duplex.recording
    seconds = duplex.frames / duplex.rate
    if json:
        print_json(
            {
                "seconds": seconds,
                "rate": duplex.rate,
                "canceller": duplex.canceller_name,
                "devices": duplex.room.names,
                "erle_db": stats.mean_erle_db,
                "linear_erle_db": stats.mean_linear_erle_db,
                "last_erle_db": stats.erle_db,
                "last_linear_erle_db": stats.linear_erle_db,
                "delay_ms": stats.delay_ms,
                "drift_ppm": stats.drift_ppm,
                "dropouts": duplex.dropouts,
                "cpu_percent": 100 * cpu_share,
                "problems": [asdict(problem) for problem in stats.problems],
                "recording": recording and str(recording),
            }
        )
        return
    rows = [
        ("Ran", f"{seconds:.1f} s with {duplex.canceller_name}, on {cpu_share:.1%} of a core"),
        *_erle_rows(stats),
        ("Delay", "unknown" if stats.delay_ms is None else f"{stats.delay_ms:.0f} ms"),
        ("Dropouts", str(duplex.dropouts)),
        *(("Problem", str(problem)) for problem in stats.problems),
    ]
    if recording:
        rows += [("Recording", str(recording)), ("Replay", _replay_command(recording))]
    for label, text in rows:
        print(f"{label:<10} {printable(text)}")


def _erle_rows(stats: Stats) -> list[tuple[str, str]]:
    if stats.erle_db is None:
        return [("ERLE", "not measured: the far end was never active alone")]
    figures = "{:.1f} dB at the end, {:.1f} dB over the whole run"
    return [
        ("ERLE", figures.format(stats.erle_db, stats.mean_erle_db)),
        ("Filter", figures.format(stats.linear_erle_db, stats.mean_linear_erle_db)),
    ]


def _replay_command(recording: Path) -> str:
    folder = recording.absolute() if str(recording).startswith("-") else recording
    words = ["aec", "replay", str(folder), "-o", str(folder / "replayed.wav")]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
