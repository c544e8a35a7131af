"""Runs `aec` as a whole process. Needs a Unix."""

import os
import subprocess
import sys
import time
from typing import Any, NamedTuple

AEC = sys.executable, "-m", "aec"
# A child's peak memory starts from its parent's, so a small process stands in between.
REPORT_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_aec(*arguments: str | os.PathLike, **options: Any) -> Cost:
    command = [sys.executable, "-IS", "-c", REPORT_PEAK, *AEC, *arguments]
    started = time.perf_counter()
    peak = subprocess.check_output(command, **options)
    return Cost(time.perf_counter() - started, int(peak) * BYTES_PER_RSS_UNIT / 1e6)
