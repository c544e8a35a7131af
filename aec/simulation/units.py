"""The ranges that a scene from a user is checked against."""

from typing import Annotated

from msgspec import Meta

Seconds = Annotated[float, Meta(ge=0, le=86400)]
DelayMs = Annotated[float, Meta(ge=-10000, le=10000)]
Hertz = Annotated[float, Meta(ge=0, le=1e6)]
Dbfs = Annotated[float, Meta(ge=-140, le=0)]
Decibels = Annotated[float, Meta(ge=-80, le=40)]
DepthDb = Annotated[float, Meta(ge=0, le=120)]
DbPerSecond = Annotated[float, Meta(ge=0, le=1000)]
Factor = Annotated[float, Meta(ge=0, le=10)]
