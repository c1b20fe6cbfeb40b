"""A clock that moves only when it is told to."""

from dataclasses import dataclass


@dataclass
class Clock:
    """Stands in for `time.time`, so that a lesson can skip an hour and always gets one result."""

    now: float = 0.0

    def __call__(self) -> float:
        return self.now

    def advance(self, seconds: float) -> None:
        self.now += seconds
