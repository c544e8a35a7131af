"""A private sound server whose speaker echoes into its microphone.

    null sink -> parec -> convolution + talker -> pipe source

The pipe source gets one sample for each of the speaker's, so the echo path cannot drift.
As a script it runs a command in such a room:  python virtual_room.py pipewire aec live
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

RATE = 48000
BLOCK = 240
SPEC = ("format=float32le", f"rate={RATE}", "channels=1")
RAW = ("--raw", *(f"--{item}" for item in SPEC))
PROGRAMS = {
    "pulseaudio": ("pulseaudio", "pactl", "parec", "pacat"),
    "pipewire": ("pipewire", "pipewire-pulse", "wireplumber", "dbus-daemon", "pactl", "parec"),
}
# In place of the system's ALSA configuration, so that real sound cards stay hidden.
ALSA_CONF = "pcm.default { type pulse }\npcm.pulse { type pulse }\nctl.default { type pulse }\n"
DAEMON_CONF = (
    "exit-idle-time = -1\nenable-shm = no\nflat-volumes = no\n"
    "realtime-scheduling = no\nhigh-priority = no\nrlimit-rttime = -1\n"
)


def missing(server):
    """What this machine lacks for such a room."""
    lacking = [name for name in (*PROGRAMS[server], "setpriv") if not shutil.which(name)]
    libraries = {
        "libportaudio.so.2": "PortAudio",
        "alsa-lib/*_pcm_pulse.so": "ALSA's Pulse plug-in",
    }
    for pattern, name in libraries.items():
        if not [*Path("/usr").glob(f"lib*/{pattern}"), *Path("/usr/lib").glob(f"*/{pattern}")]:
            lacking.append(name)
    return lacking


def wait_for(condition, what, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return result


def impulse_response():
    """20 ms of delay, a direct path and a 250 ms tail."""
    seconds = np.arange(RATE // 4) / RATE
    response = np.random.default_rng(0).standard_normal(len(seconds)) * 1e-3 ** (seconds / 0.25)
    response[: RATE // 500] = 0
    response *= 0.3 / np.linalg.norm(response)
    response[0] = 0.4
    return np.pad(response, (RATE // 50, 0))


def favour(pid):
    """Raise a process's priority if allowed. Not to real time: a spin would stall the machine."""
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            os.setpriority(os.PRIO_PROCESS, int(thread.name), -15)


class VirtualRoom(contextlib.ExitStack):
    """Clients started with `env` see the devices `speaker` and `microphone`."""

    def __init__(self, kind):
        super().__init__()
        self.kind = kind
        self._talk = np.zeros(0)

    def __enter__(self):
        try:
            self.home = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="room-")))
            self._start_server()
            self._start_echo()
        except BaseException:
            self.close()
            raise
        return self

    def start(self, *command, env=None, **options):
        """A process that ends with the room, and never outlives the tests."""
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *map(str, command)],
            env=self.env | (env or {}),
            start_new_session=True,
            **{"stdin": subprocess.DEVNULL} | options,
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def pactl(self, *arguments, check=True):
        options = {"env": self.env, "capture_output": True, "text": True, "timeout": 20}
        return subprocess.run(["pactl", *arguments], check=check, **options).stdout.strip()

    def devices(self):
        listings = (self.pactl("list", "short", kind) for kind in ("sinks", "sources"))
        return {line.split("\t")[1] for listing in listings for line in listing.splitlines()}

    def defaults(self):
        return self.pactl("get-default-sink"), self.pactl("get-default-source")

    def add_cable(self, name):
        """A null sink that PortAudio lists as a loopback device."""
        module = self.pactl(
            "load-module", "module-null-sink", f"sink_name={name}", "norewinds=1", *SPEC
        )
        with (self.home / "alsa.conf").open("a") as conf:
            conf.write(
                f"pcm.{name} {{ type asym\n playback.pcm {{ type pulse device {name} }}\n"
                f' capture.pcm {{ type pulse device "{name}.monitor" }} }}\n'
            )
        self._keep_running(f"{name}.monitor")
        return module

    def talk(self, samples):
        """Someone speaks in the room, starting now."""
        self._talk = samples

    def _start_server(self):
        home = self.home
        (home / "alsa.conf").write_text(ALSA_CONF)
        (home / "client.conf").write_text("autospawn = no\nenable-shm = no\n")
        (home / "daemon.conf").write_text(DAEMON_CONF)
        (home / "pulse").mkdir(mode=0o700)
        foreign = ("PULSE_", "PIPEWIRE_", "XDG_", "DBUS_", "DISPLAY")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(foreign)} | {
            "ALSA_CONFIG_PATH": f"{home}/alsa.conf",
            "PULSE_CLIENTCONFIG": f"{home}/client.conf",
            "PULSE_COOKIE": f"{home}/cookie",
            "PULSE_SERVER": f"unix:{home}/pulse/native",
            "XDG_RUNTIME_DIR": str(home),
        }
        private = {
            "HOME": str(home),
            "PULSE_CONFIG": f"{home}/daemon.conf",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={home}/bus",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={home}/bus",
            "DISABLE_RTKIT": "1",
        }
        log = self.enter_context((home / "log").open("w"))

        def daemon(*command, socket=None):
            process = self.start(*command, env=private, stdout=log, stderr=log)
            if socket:
                wait_for((home / socket).exists, command)
            favour(process.pid)
            return process

        if self.kind == "pulseaudio":
            protocol = "--load=module-native-protocol-unix"
            self.server = daemon("pulseaudio", "-n", protocol, socket="pulse/native")
        else:
            daemon("dbus-daemon", "--session", f"--address=unix:path={home}/bus", socket="bus")
            daemon("pipewire", socket="pipewire-0")
            daemon("wireplumber")
            self.server = daemon("pipewire-pulse", socket="pulse/native")
        wait_for(lambda: self.pactl("info", check=False), "the server")
        self.pactl("load-module", "module-null-sink", "sink_name=speaker", "norewinds=1", *SPEC)
        self.microphone_module = self.pactl(
            "load-module", "module-pipe-source", "source_name=microphone", f"file={home}/mic", *SPEC
        )

        def defaults_are_set():
            self.pactl("set-default-sink", "speaker", check=False)
            self.pactl("set-default-source", "microphone", check=False)
            return self.pactl("info").count(": speaker\n") and "microphone" in self.pactl("info")

        wait_for(defaults_are_set, "the default devices")
        favour(self.server.pid)

    def _keep_running(self, source):
        """An idle pipe source stops reading, and an idle null sink takes 2 s to wake."""
        command = ("parec", *RAW, f"--device={source}", "--latency-msec=20")
        self.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def _start_echo(self):
        self._keep_running("microphone")
        command = ("parec", *RAW, "--device=speaker.monitor", "--latency-msec=5")
        tap = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert tap.stdout.peek(1), (self.home / "log").read_text()
        favour(tap.pid)
        self.callback(tap.kill)
        threading.Thread(target=self._echo, args=(tap.stdout,), daemon=True).start()

    def _echo(self, speaker):
        """Partitioned overlap-save convolution."""
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), -15)
        parts = np.fft.rfft(impulse_response().reshape(-1, BLOCK), 2 * BLOCK)
        history = np.zeros_like(parts)
        window = np.zeros(2 * BLOCK)
        with contextlib.suppress(OSError, ValueError), (self.home / "mic").open("wb", 0) as pipe:
            if self.kind == "pipewire":  # it reads the pipe on its own clock, and must find audio
                pipe.write(bytes(4 * RATE // 10))
            while len(raw := speaker.read(4 * BLOCK)) == 4 * BLOCK:
                played = np.nan_to_num(np.frombuffer(raw, "<f4")).clip(-1, 1)
                window = np.concatenate([window[BLOCK:], played])
                history[1:] = history[:-1]
                history[0] = np.fft.rfft(window)
                mic = np.fft.irfft((history * parts).sum(axis=0))[BLOCK:]
                if len(talk := self._talk):
                    mic[: len(talk[:BLOCK])] += talk[:BLOCK]
                    self._talk = talk[BLOCK:]
                pipe.write(mic.clip(-1, 1).astype("<f4").tobytes())


if __name__ == "__main__":
    with VirtualRoom(sys.argv[1]) as room:
        sys.exit(subprocess.call(sys.argv[2:], env=room.env))
