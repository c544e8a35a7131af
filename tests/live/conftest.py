import os

import pytest
from live_tools import PLUG_INS, require
from virtual_room import VirtualRoom, missing

import aec
from aec.cancellers.registry import builtin_names


@pytest.fixture(scope="session", autouse=True)
def compiled_kernels():
    """Fill the cache once, so that no command under test spends its time compiling."""
    aec.EchoCanceller(48000, chunk_size=480).prepare(builtin_names)


@pytest.fixture
def room(request):
    """A virtual room, on PulseAudio unless the test names the server."""
    server = getattr(request, "param", "pulseaudio")
    require(missing(server))
    with VirtualRoom(server) as started:
        yield started


@pytest.fixture
def plug_ins(tmp_path, monkeypatch):
    """Installs the cancellers `crashing` and `hanging`. Request it before `room`."""
    site = tmp_path / "site"
    (metadata := site / "faulty-1.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[aec.cancellers]\ncrashing = faulty:Crashing\nhanging = faulty:Hanging\n"
    )
    (site / "faulty.py").write_text(PLUG_INS)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
