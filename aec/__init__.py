"""A real-time acoustic echo canceller."""

from importlib import import_module
from typing import TYPE_CHECKING

from aec.errors import AecError

if TYPE_CHECKING:
    from aec.engine import EchoCanceller
    from aec.live.duplex import Duplex
    from aec.metrics.stats import Stats
    from aec.offline import cancel
    from aec.settings import Settings

__all__ = ["AecError", "Duplex", "EchoCanceller", "Settings", "Stats", "cancel"]

# Loaded on first use, so that `aec --help` does not wait for numba.
_HOMES = {
    "Duplex": "aec.live.duplex",
    "EchoCanceller": "aec.engine",
    "Settings": "aec.settings",
    "Stats": "aec.metrics.stats",
    "cancel": "aec.offline",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'aec' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
