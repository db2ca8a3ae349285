"""One time from two columns, such as a day and a prompt, or a date and a clock time."""

from dataclasses import dataclass

import pandas as pd

from benchzoo.errors import InputError
from benchzoo.io.numbers import CLOCK
from benchzoo.io.table import Format, kind_of

SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class TimeParts:
    first: str
    second: str
    lowest: float
    width: float
    """The second column's values lie from `lowest` to this much above it, which is one day."""

    @classmethod
    def of(cls, frame: pd.DataFrame, first: str, second: str, form: Format) -> "TimeParts":
        days, prompts = frame[first].dropna(), frame[second].dropna()
        is_whole = days == days.dt.normalize() if kind_of(days) == "date" else days % 1 == 0
        if not is_whole.all() or kind_of(prompts) != "numeric":
            raise InputError(
                f"--time {first},{second} needs dates or whole numbers in the first column, and "
                "numbers or clock times in the second, such as day,prompt"
            )
        if form.unit == CLOCK:
            return cls(first, second, 0.0, SECONDS_A_DAY)
        return cls(first, second, prompts.min(), prompts.max() - prompts.min() + 1)

    @property
    def name(self) -> str:
        return f"{self.first}, {self.second}"

    def added_to(self, frame: pd.DataFrame) -> pd.DataFrame:
        shares, days = (frame[self.second] - self.lowest) / self.width, frame[self.first]
        if ((shares < 0) | (shares >= 1)).any():
            raise InputError(
                f"{self.second!r} has values outside those of training, so its rows have no place "
                f"within each {self.first!r}"
            )
        if kind_of(days) != "date":
            return frame.assign(**{self.name: days + shares})
        within = pd.to_timedelta((shares * SECONDS_A_DAY).round(), "s")
        return frame.assign(**{self.name: (days + within).astype("datetime64[us]")})

    def split(self, times: pd.Series) -> dict[str, pd.Series]:
        """The reverse."""
        if kind_of(times) == "date":
            shares = (times - (days := times.dt.normalize())) / pd.Timedelta(days=1)
        else:
            shares = times - (days := (times + 1e-9) // 1)
        prompts = (self.lowest + shares * self.width).round(2)
        if self.width == SECONDS_A_DAY:
            prompts = pd.to_datetime(prompts.round(), unit="s").dt.strftime("%H:%M:%S")
        return {self.first: days.convert_dtypes(), self.second: prompts.convert_dtypes()}
