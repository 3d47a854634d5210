"""Calendar months."""

import calendar
import re
from dataclasses import dataclass
from datetime import date
from typing import Self

from banksom.errors import BanksomError


@dataclass(frozen=True, order=True)
class Month:
    """A calendar month; `index` counts months from January of year 0, as the SQL does."""

    index: int

    @classmethod
    def of(cls, day: date) -> Self:
        return cls(day.year * 12 + day.month - 1)

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"([1-9]\d{3})-(0?[1-9]|1[0-2])", text.strip())
        if not match:
            raise BanksomError(f"{text!r} is not a month. Write it as YYYY-MM, such as 2025-03.")
        return cls.of(date(int(match[1]), int(match[2]), 1))

    @property
    def first_day(self) -> date:
        return date(self.index // 12, self.index % 12 + 1, 1)

    @property
    def days(self) -> int:
        return calendar.monthrange(self.first_day.year, self.first_day.month)[1]

    @property
    def last_day(self) -> date:
        return self.first_day.replace(day=self.days)

    def through(self, last: "Month") -> list["Month"]:
        return [Month(index) for index in range(self.index, last.index + 1)]

    def window(self, length: int) -> list["Month"]:
        """The `length` months that end with this one."""
        return (self - (length - 1)).through(self)

    def __add__(self, months: int) -> "Month":
        return Month(self.index + months)

    def __sub__(self, months: int) -> "Month":
        return Month(self.index - months)

    def __str__(self) -> str:
        return f"{self.index // 12:04}-{self.index % 12 + 1:02}"
