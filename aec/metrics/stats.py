"""What a stream reports about itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """Why cancellation cannot work well, in words for the user."""

    code: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


@dataclass(frozen=True)
class Stats:
    """A snapshot of a stream.

    ERLE is measured only while the far end alone is active (`measuring`). In between it holds
    its last value, and it is None until the first measurement.
    """

    erle_db: float | None  # microphone over output, over about a second
    linear_erle_db: float | None  # the same before the suppressor
    mean_erle_db: float | None  # over all that was measured since the start
    mean_linear_erle_db: float | None
    measuring: bool
    delay_ms: float | None  # from far end to its strongest echo; None until one is found
    drift_ppm: float  # positive when the delay grows
    converged: bool
    far_active: bool
    near_active: bool
    far_dbfs: float  # levels over about 100 ms
    mic_dbfs: float
    out_dbfs: float
    seconds: float  # of audio processed
    problems: tuple[Problem, ...]
