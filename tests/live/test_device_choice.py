import pytest

from aec import AecError
from aec.audio.devices import Device, choose
from aec.live.cables import Cables

DEVICES = [
    Device(0, "Microphone (USB Audio)", "Windows WASAPI", 2, 0, 48000, False, False),
    Device(1, "Microphone", "Windows WASAPI", 1, 0, 48000, True, False),
    Device(2, "Speakers (USB Audio)", "Windows WASAPI", 0, 2, 48000, False, True),
    Device(3, "Microphone (USB Audio)", "MME", 2, 0, 44100, True, False),
    Device(4, "Old modem", "MME", 0, 1, 44100, False, True),
]


@pytest.mark.parametrize(
    ("input", "output", "indices"),
    [
        (None, None, [1, 2]),
        ("usb", "USB", [0, 2]),
        ("microphone", None, [1, 2]),  # a whole name wins over a part of one
        ("usb", "modem", [3, 4]),
        ("3", None, [3, 4]),
    ],
)
def test_chooses_a_pair_from_one_host_api(input, output, indices):
    assert [one.index for one in choose(DEVICES, input=input, output=output)] == indices


@pytest.mark.parametrize(
    ("input", "output", "message"),
    [
        ("micro", None, r"0 \(Microphone \(USB Audio\)\), 1 \(Microphone\)"),
        ("speakers", None, "no input device matches 'speakers'"),
        ("1", "modem", "share no host API"),
    ],
)
def test_says_why_it_cannot_choose(input, output, message):
    with pytest.raises(AecError, match=message):
        choose(DEVICES, input=input, output=output)


def test_a_call_refuses_the_two_ends_of_one_windows_cable(monkeypatch):
    devices = [
        *DEVICES,
        Device(5, "CABLE Output (VB-Audio Virtual Cable)", "MME", 2, 0, 48000, False, False),
        Device(6, "CABLE Input (VB-Audio Virtual Cable)", "MME", 0, 2, 48000, False, False),
        Device(7, "CABLE-B Input (VB-Audio Cable B)", "MME", 0, 2, 48000, False, False),
    ]
    for module in ("cables", "room"):
        monkeypatch.setattr(f"aec.live.{module}.list_devices", lambda: devices)
    options = {"input": None, "output": None, "latency_ms": None, "far_from": "cable output"}
    assert "CABLE-B" in Cables(48000, 1, send_to="cable-b", **options).instructions
    with pytest.raises(AecError, match="feed back"):
        Cables(48000, 1, send_to="cable input", **options)


def test_a_machine_without_devices_is_pointed_to_the_demo():
    with pytest.raises(AecError, match="aec demo"):
        choose([], input=None, output=None)
