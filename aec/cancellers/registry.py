"""Finding cancellers by name: our own, the peers, and other packages' entry points."""

from importlib.metadata import EntryPoint, entry_points

from aec.cancellers.protocol import Canceller
from aec.errors import AecError

GROUP = "aec.cancellers"
builtin_names = ("mcc-newton", "density", "nlms")
_BUNDLED = {
    "mcc-newton": "mcc_newton:MccNewton",
    "density": "density:Density",
    "nlms": "nlms:Nlms",
    "mcc-newton-paper": "published:PublishedMccNewton",
    "density-paper": "published:PublishedDensity",
    "webrtc": "webrtc:WebRtc",
    "speex": "speex:Speex",
}


def available() -> list[str]:
    """The cancellers that can run here. Plug-ins are listed without being imported."""
    bundled = [name for name in _BUNDLED if name in builtin_names or _is_installed(load(name))]
    return list(dict.fromkeys([*bundled, *sorted(entry_points(group=GROUP).names)]))


def load(name: str) -> type[Canceller]:
    """The class of the canceller called `name`."""
    if name in _BUNDLED:
        return EntryPoint(name, f"aec.cancellers.{_BUNDLED[name]}", GROUP).load()
    for entry in entry_points(group=GROUP, name=name):
        try:
            return entry.load()
        except Exception as error:
            raise AecError(
                f"the plug-in {name} failed to load: {error!r}. Reinstall it."
            ) from error
    raise AecError(f"there is no canceller called {name}. Choose from {', '.join(available())}.")


def _is_installed(canceller: type[Canceller]) -> bool:
    return getattr(canceller, "is_installed", lambda: True)()
