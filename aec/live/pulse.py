"""Talking to PulseAudio, or PipeWire's Pulse server, through its own command-line tools."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from aec.errors import AecError

TIMEOUT_S = 5

Kind = Literal["sink", "source"]
KINDS: tuple[Kind, ...] = ("sink", "source")
STREAMS: dict[Kind, str] = {"sink": "sink-input", "source": "source-output"}


def pactl(*arguments: str) -> str:
    with _start("pactl", *arguments, stderr=subprocess.PIPE) as process:
        try:
            output, complaint = process.communicate(timeout=TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            raise AecError("the sound server does not answer. Restart it.") from None
    if process.returncode:
        reason = complaint.decode(errors="replace").strip().partition("\n")[0]
        raise AecError(
            f"`pactl {arguments[0]}` failed: {reason}. Check that PulseAudio or PipeWire is "
            "running, or name two loopback devices with --far-from and --send-to."
        )
    return os.fsdecode(output)


def server_info() -> dict[str, str]:
    """The fields of `pactl info`, such as "Default Sink"."""
    return dict(re.findall(r"^(.+?): (.*)$", pactl("info"), re.MULTILINE))


def defaults() -> dict[Kind, str]:
    info = server_info()
    return {kind: info.get(f"Default {kind.title()}", "") for kind in KINDS}


def sample_spec(rate: int, channels: int) -> list[str]:
    return ["format=float32le", f"rate={rate}", f"channels={channels}"]


def devices(kind: Kind) -> dict[str, str]:
    """Names by index."""
    return dict(re.findall(r"^(\d+)\t([^\t]+)", pactl("list", "short", f"{kind}s"), re.MULTILINE))


def modules() -> dict[str, str]:
    """Arguments by index."""
    listing = pactl("list", "short", "modules")
    return dict(re.findall(r"^(\d+)\t[^\t]+\t([^\t\n]*)", listing, re.MULTILINE))


def own_devices(kind: Kind) -> set[str]:
    """The names of the devices that this process's streams are connected to."""
    names = devices(kind)
    return {
        names.get(index, "")
        for stream in pactl("list", f"{STREAMS[kind]}s").split("\n\n")
        if f'application.process.id = "{os.getpid()}"' in stream
        for index in re.findall(rf"^\t{kind.title()}: (\d+)$", stream, re.MULTILINE)
    }


@contextmanager
def output_of(*command: str) -> Iterator[subprocess.Popen[bytes]]:
    """A tool that runs until the block ends."""
    process = _start(*command, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def _start(*command: str, stderr: int) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=os.environ | {"LC_ALL": "C"},  # the listings are translated
            process_group=0,  # Ctrl-C is for us, to end things in order
        )
    except FileNotFoundError:
        raise AecError(
            f"{command[0]} is missing. Install it: `sudo apt install pulseaudio-utils`."
        ) from None
