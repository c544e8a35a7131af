"""Calling PortAudio without ever hanging on it.

With a frozen sound server its calls never return, and WASAPI wants them all from a thread that
has set up COM. So one daemon thread makes every call, and callers wait only so long.
"""

import atexit
import ctypes
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from importlib import import_module
from queue import SimpleQueue
from typing import Any, TypeVar

from aec.errors import AecError

TIMEOUT_S = 10
INSTALL_PORTAUDIO = (
    "Install it: `sudo apt install libportaudio2` on Debian and Ubuntu, "
    "`sudo dnf install portaudio` on Fedora."
    if sys.platform == "linux"
    else "Run `pip install --force-reinstall sounddevice`, whose wheel includes it."
)

Result = TypeVar("Result")


def submit(job: Callable[[], Result]) -> Future[Result]:
    """Run `job` on PortAudio's thread, after those before it."""
    future: Future[Result] = Future()
    _jobs().put((job, future))
    return future


def call(job: Callable[[], Result], timeout_s: float = TIMEOUT_S) -> Result:
    """`submit` and wait."""
    future = submit(job)
    try:
        return future.result(timeout_s)
    except TimeoutError:
        raise AecError("the sound system does not answer. Restart it and try again.") from None
    finally:
        if not future.done() and (module := sys.modules.get("sounddevice")):
            atexit.unregister(module._exit_handler)  # it would wait for the same answer


@cache
def load() -> Any:
    """The sounddevice module. Importing it starts PortAudio, so only live use does."""
    stderr = os.dup(2)
    try:
        return call(lambda: import_module("sounddevice"))
    except AecError:
        os.dup2(stderr, 2)  # the import mutes it, and is stuck before unmuting
        raise
    except OSError:
        raise AecError(f"PortAudio is missing. {INSTALL_PORTAUDIO}") from None
    except Exception as error:
        raise AecError(f"PortAudio did not start: {error}. Restart the sound system.") from None
    finally:
        os.close(stderr)


@cache
def _jobs() -> SimpleQueue:
    jobs: SimpleQueue = SimpleQueue()
    threading.Thread(target=_serve, args=(jobs,), name="aec-portaudio", daemon=True).start()
    return jobs


def _serve(jobs: SimpleQueue) -> None:
    if sys.platform == "win32":
        ctypes.windll.ole32.CoInitialize(None)
    while True:
        job, future = jobs.get()
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
