"""Quote marks: stray, escaped, or around a cell of several lines.

A CSV reader that meets an opening quote reads on to the next, across any number of rows. So a
file whose quoting is not plain is first rewritten with a record a line, and the same line numbers.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import pyarrow.compute as pc

from banksom.errors import BanksomError
from banksom.io.reading import layout
from banksom.io.reading.table import MAX_COLUMNS

# The ways of reading a quoted cell, a bare cell and an escape. D is the delimiter.
STYLES = {
    "doubled": (r'(?:[^"]++|"")*+', r'(?! *")[^D\n]*+', r'"(")'),
    "backslash": (r'(?:[^"\\]++|\\[\s\S])*+', r'(?! *")(?:[^D\n\\]++|\\.)*+', r'\\(["\\D])'),
    "unescaped": (r"[^\n]{0,2000}?", r"[^D\n]*+", r'"(")'),
    "none": (r"[^D\n]*", r"[^D\n]*+", r'"(")'),
}


@dataclass(frozen=True)
class Quoting:
    name: str
    delimiter: str
    width: int
    stated: str | None
    """The style that the settings name. It is tried first, and trusted."""

    def is_plain(self, lines: str) -> bool:
        """Whether each line is one record for any reader. RE2 checks it far faster than `re`."""
        pattern = rf"^(?:{self._plain_line}\n)*{self._plain_line}$"
        return bool(pc.match_substring_regex(lines, pattern).as_py())

    def rewrite(self, blocks: Iterator[str]) -> Iterator[str]:
        """A line break inside a cell becomes a space, and an empty line after its record."""
        plain = re.compile(rf'(?:[^"\\]*\n|{self._plain_line}\n)*+')
        text, lines_before = "", 0
        for block in chain(blocks, [""]):
            # The next block is in view, for a cell that runs on into it.
            end, text = len(text), text + block
            position, parts = 0, []
            while position < end:
                run = plain.match(text, position, end)
                assert run
                parts.append(run[0])
                position, lines_before = run.end(), lines_before + run[0].count("\n")
                if position < end:
                    line, position = self._rewrite_record(text, position, lines_before + 1)
                    parts.append(line)
                    lines_before += line.count("\n")
            yield "".join(parts)
            text = text[position:]

    def _rewrite_record(self, text: str, start: int, line: int) -> tuple[str, int]:
        if text.find("\n", start) < 0 and text.count('"', start) % 2 and text.count('"', start) > 1:
            return text[start:], len(text)  # cut off inside a quoted cell, which must still show
        cells, end = self._read_record(text, start, line)
        quoted = ('"' + cell.replace('"', '""').replace("\n", " ") + '"' for cell in cells)
        return self.delimiter.join(quoted) + "\n" * text.count("\n", start, end), end

    def _read_record(self, text: str, start: int, line: int) -> tuple[list[str], int]:
        """By the first style that gives the header's columns, or else one that swallows no row."""
        misfit = None
        for style in sorted(STYLES, key=lambda style: style != self.stated):
            if (found := self._split(style, text, start)) is None:
                continue
            cells, end = found
            rows = self._count_rows(text[start:end], cells)
            if layout.fits(cells, self.width):
                if rows > 1 and style != self.stated:
                    last = line + text.count("\n", start, end - 1)
                    raise BanksomError(
                        f"{self.name}, line {line:,} opens a quote that ends in line {last:,}, and "
                        "these lines look like rows of their own. If they are, remove the quote "
                        f'mark or set source.quotes to "none". If they are one row, set it to '
                        f'"{style}".'
                    )
                return found
            if not rows:
                misfit = misfit or found
        assert misfit  # two of the styles read any line, and never go past it
        return misfit

    def _split(self, style: str, text: str, position: int) -> tuple[list[str], int] | None:
        """The cells of the record that starts here and its end, unless it breaks the style."""
        cells, (cell, escape) = [], self._patterns[style]
        while match := cell.match(text, position):
            quoted, bare, after = match.groups()
            is_escaped = quoted is not None or style == "backslash"
            cells.append(escape.sub(r"\1", quoted or bare or "") if is_escaped else bare)
            position = match.end()
            if after != self.delimiter:
                return cells, position
            if len(cells) > MAX_COLUMNS:
                return cells, text.find("\n", position) + 1 or len(text)
        return None

    def _count_rows(self, record: str, cells: list[str]) -> int:
        """How many of the lines of a record, if it has several, could each be a row."""
        lines = record.rstrip("\n").split("\n")
        if len(lines) == 1:
            return 0
        numbers = min(sum(layout.shape(cells)), 2)
        rows = ([cell.strip('"') for cell in line.split(self.delimiter)] for line in lines)
        return sum(len(row) >= self.width and sum(layout.shape(row)) >= numbers for row in rows)

    @cached_property
    def _patterns(self) -> dict[str, list[re.Pattern[str]]]:
        """Of a cell with what ends it, and of an escape."""
        patterns = {}
        for style, (quoted, bare, escape) in STYLES.items():
            cell = rf'(?:P*"({quoted})"P*|({bare}))(D|\n|\Z)'
            patterns[style] = [re.compile(self._with_delimiter(own)) for own in (cell, escape)]
        return patterns

    @cached_property
    def _plain_line(self) -> str:
        inside = r'[^"\\\nD]' if self.stated == "none" else r'[^"\\\n]'
        cell = rf'(?:P?"(?:\\*{inside}|"")*"P*|P*(?:[^" D\n\\]|[^" D\n][^D\n]*[^D\n\\])?)'
        return self._with_delimiter(f"{cell}(?:D{cell})*")

    def _with_delimiter(self, pattern: str) -> str:
        """P stands for a space of padding."""
        padding = r"\x00" if self.delimiter == " " else " "
        delimiter = rf"\x{ord(self.delimiter):02x}" if self.delimiter.isascii() else self.delimiter
        return pattern.replace("P", padding).replace("D", delimiter)
