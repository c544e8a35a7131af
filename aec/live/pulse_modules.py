"""Loading and unloading `aec_speaker` and `aec_mic` on a Pulse server."""

import os
import re
import socket
from contextlib import suppress
from pathlib import Path

from aec.errors import AecError
from aec.live import pulse
from aec.live.pulse import pactl

SPEAKER, MIC = "aec_speaker", "aec_mic"
OURS = {SPEAKER, f"{SPEAKER}.monitor", MIC}


def claim(server: str) -> socket.socket:
    """A lock that the kernel frees when we die, which tells leftovers from a call in progress."""
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0aec-call-{os.getuid()}-{server}")
    except OSError:
        lock.close()
        raise AecError("another `aec call` is running. Use its devices, or end it first.") from None
    return lock


def load_speaker(rate: int, channels: int) -> None:
    # The defaults are noted in the module itself, where the next run finds them after a crash.
    noted = (f"aec.{kind}={os.fsencode(name).hex()}" for kind, name in pulse.defaults().items())
    pactl(
        "load-module",
        "module-null-sink",
        f"sink_name={SPEAKER}",
        "norewinds=1",
        f"sink_properties='device.description={SPEAKER} {' '.join(noted)}'",
        *pulse.sample_spec(rate, channels),
    )


def load_mic(rate: int, pipe: Path) -> None:
    pactl(
        "load-module",
        "module-pipe-source",
        f"source_name={MIC}",
        f"file='{pipe}'",
        f"source_properties=device.description={MIC}",
        *pulse.sample_spec(rate, 1),
    )


def unload() -> None:
    """Unload our modules, this run's or a crashed one's, and hand back the defaults they hold."""
    loaded = {
        index: arguments
        for index, arguments in pulse.modules().items()
        if {f"sink_name={SPEAKER}", f"source_name={MIC}"} & set(arguments.split())
    }
    for kind, default in pulse.defaults().items():
        noted = re.search(rf"aec\.{kind}=((?:[0-9a-f]{{2}})+)", " ".join(loaded.values()))
        if default in OURS and noted:
            with suppress(AecError):  # it may have been unplugged since
                pactl(f"set-default-{kind}", os.fsdecode(bytes.fromhex(noted[1])))
    for index in reversed(loaded):
        pactl("unload-module", index)
