"""What a live run prints when it ends."""

import os
import shlex
import subprocess
from dataclasses import asdict
from pathlib import Path

from aec.cli.terminal import print_json, printable
from aec.live.duplex import Duplex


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
                "delay_ms": stats.delay_ms,
                "drift_ppm": stats.drift_ppm,
                "dropouts": duplex.dropouts,
                "cpu_percent": 100 * cpu_share,
                "problems": [asdict(problem) for problem in stats.problems],
                "recording": recording and str(recording),
            }
        )
        return
    erle = "not measured: the far end was never active alone"
    if stats.mean_erle_db is not None:
        erle = f"{stats.mean_erle_db:.1f} dB, the filter alone {stats.mean_linear_erle_db:.1f} dB"
    rows = [
        ("Ran", f"{seconds:.1f} s with {duplex.canceller_name}, on {cpu_share:.1%} of a core"),
        ("ERLE", erle),
        ("Delay", "unknown" if stats.delay_ms is None else f"{stats.delay_ms:.0f} ms"),
        ("Dropouts", str(duplex.dropouts)),
        *(("Problem", str(problem)) for problem in stats.problems),
    ]
    if recording:
        rows += [("Recording", str(recording)), ("Replay", replay_command(recording))]
    for label, text in rows:
        print(f"{label:<10} {printable(text)}")


def replay_command(recording: Path) -> str:
    folder = recording.absolute() if str(recording).startswith("-") else recording
    words = ["aec", "replay", str(folder), "-o", str(folder / "replayed.wav")]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
