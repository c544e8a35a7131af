"""`aec.cancel` and the commands for files and pipes, on ten seconds and on an hour at 16 kHz."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import aec
from aec.samples import from_float32
from benchmarks.commands import Cost, run_aec
from benchmarks.material import Aec3, call_seconds, chunks, conversation

RATE = 16000
LENGTHS_S = {"10 s": 10, "1 hour": 3600}


def rows() -> Iterator[dict[str, str]]:
    aec.cancel(*conversation(RATE), RATE)
    costs = {label: _costs(seconds) for label, seconds in LENGTHS_S.items()}
    for job in costs["10 s"]:
        yield {"Job": job} | {label: _describe(cost[job]) for label, cost in costs.items()}


def _describe(cost: Cost) -> str:
    return f"{cost.seconds:.3g} s" + (f", {cost.megabytes:.0f} MB" if cost.megabytes else "")


def _costs(seconds: int) -> dict[str, Cost]:
    mic, far = (np.resize(signal, seconds * RATE) for signal in conversation(RATE))
    aec3_s = call_seconds(Aec3(RATE).process, chunks((mic, far), RATE // 100)).sum()
    started = time.perf_counter()
    aec.cancel(mic, far, RATE)
    costs = {
        "AEC3, on arrays": Cost(aec3_s, 0),
        "`aec.cancel`": Cost(time.perf_counter() - started, 0),
    }
    with TemporaryDirectory() as name:
        folder = Path(name)
        pair = folder / "far.wav", folder / "mic.wav"
        for path, signal in zip(pair, (far, mic), strict=True):
            soundfile.write(path, signal, RATE)
        from_float32(np.column_stack([far, mic]), np.int16).tofile(folder / "both.raw")
        for label, canceller in (("", "mcc-newton"), (" --canceller webrtc", "webrtc")):
            chosen = f"--canceller={canceller}"
            out = folder / f"{canceller}.wav"
            costs[f"`aec replay{label}`"] = run_aec("replay", *pair, "-o", out, chosen)
            with (folder / "both.raw").open("rb") as stream:
                costs[f"`aec pipe{label}`"] = run_aec("pipe", chosen, stdin=stream)
        costs["`aec compare --no-mos`, five cancellers"] = run_aec("compare", *pair, "--no-mos")
    return costs
