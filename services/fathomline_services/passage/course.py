"""Where one passage ends and the next begins, from the labels or, without them, the level."""

from typing import Literal, Self

from fathomline.messages.base import Record

_MEMORY_S = 15
_STEP_DB = 6
_FALLEN_DB = 10
_QUIET_S, _QUIET_UNRISEN_S = 10, 2
_LEAD_IN_S = 30
_LONGEST_S = 2 * 3600

Heard = Literal["vessel", "nothing", "unsure"]


class Course(Record):
    """The rise and fall of one stretch of sound. Levels are smoothed, and in decibels."""

    level_db: float
    low_db: float
    """The lowest since the peak."""
    peak_db: float
    floor_db: float | None = None
    """What the level rose from, if it was seen to."""
    risen: bool = False
    """A vessel was named, or the level rose. Until then this may be the quiet sea."""
    vessel_share: float = 0
    quiet_s: int = 0
    seconds: int = 0

    @classmethod
    def starting_at(cls, level_db: float) -> Self:
        return cls(level_db=level_db, low_db=level_db, peak_db=level_db)

    @property
    def stood_out(self) -> bool:
        return self.risen or self.peak_db - self.level_db >= _FALLEN_DB

    def follow(self, level_db: float, heard: Heard) -> "Course | None":
        """Take a second. Gives this course, a new one that starts with the second, or none."""
        self.seconds += 1
        self.quiet_s = self.quiet_s + 1 if heard == "nothing" else 0
        if self.quiet_s >= (_QUIET_S if self.risen else _QUIET_UNRISEN_S):
            return None
        if heard == "nothing":
            return self
        self.level_db += (level_db - self.level_db) / min(self.seconds, _MEMORY_S)
        self.vessel_share += ((heard == "vessel") - self.vessel_share) / 5
        rose = self.level_db - self.low_db >= _STEP_DB and self.seconds > _MEMORY_S

        if not self.risen:
            if rose or self.vessel_share > 0.5:
                floor_db = self.low_db if rose else None
                if self.seconds > _LEAD_IN_S:
                    return self._next(floor_db)
                self.risen, self.floor_db = True, floor_db
            elif self.stood_out or self.seconds > _LONGEST_S:
                return None
        elif self.floor_db is not None and self.level_db < self.floor_db + _STEP_DB / 2:
            return None
        elif (rose and self.peak_db - self.low_db >= _STEP_DB) or self.seconds > _LONGEST_S:
            return self._next(self.floor_db)  # another vessel, before this one has gone

        if self.seconds <= _MEMORY_S or (self.level_db > self.peak_db and self.risen):
            self.peak_db = self.low_db = self.level_db
        self.low_db = min(self.low_db, self.level_db)
        return self

    def _next(self, floor_db: float | None) -> "Course":
        fresh = {"low_db": self.level_db, "peak_db": self.level_db, "seconds": 1}
        return self.model_copy(update=fresh | {"risen": True, "floor_db": floor_db})
