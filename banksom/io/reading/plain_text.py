"""Text files as UTF-8 with one kind of line ending, and their lines counted."""

import gzip
import shutil
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from banksom.errors import BanksomError

MAX_LINE_BYTES = 1 << 20
GZIP_MAGIC = b"\x1f\x8b"
FREE_BYTES_KEPT = 1 << 28


@dataclass(frozen=True)
class Text:
    path: Path
    lines: int
    """Up to the last that is not empty."""
    filled_lines: int
    ends_with_newline: bool
    has_quotes: bool
    """Or backslashes."""

    def ends(self) -> tuple[str, str]:
        """The whole lines among the first and the last bytes."""
        size, length = self.path.stat().st_size, 2 * MAX_LINE_BYTES
        with self.path.open("rb") as file:
            head = file.read(length)
            file.seek(max(size - length, 0))
            tail = file.read()
        if size > length:
            head, tail = head.rpartition(b"\n")[0], tail.partition(b"\n")[2]
        first, last = (part.decode("utf-8-sig").replace("\r\n", "\n") for part in (head, tail))
        return first, last.rstrip("\n")


def plain_text(path: Path, name: str, encoding: str, scratch: Path) -> Text:
    """The file itself if it is plain already, and else a copy in `scratch`."""
    if encoding == "utf-8" and not _is_packed(path) and (text := _survey(path, name)):
        return text
    return write_text(read_blocks(path, name, encoding), scratch / "plain.txt", name)


def read_blocks(path: Path, name: str, encoding: str = "utf-8-sig") -> Iterator[str]:
    """A megabyte or so of whole lines at a time."""
    try:
        with (gzip.open if _is_packed(path) else open)(path, "rt", encoding=encoding) as file:
            while block := file.read(MAX_LINE_BYTES):
                yield block + (rest := file.readline(MAX_LINE_BYTES + 1))
                if len(rest) > MAX_LINE_BYTES:
                    return  # the survey refuses this line, so the rest need not be unpacked
    except UnicodeError:
        raise _wrong_encoding(name, encoding) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise BanksomError(f"{name} is cut off or damaged. Have it delivered again.") from None


def write_text(blocks: Iterable[str], target: Path, name: str) -> Text:
    with target.open("w", encoding="utf-8", newline="\n") as file:
        for block in blocks:
            if shutil.disk_usage(target.parent).free < FREE_BYTES_KEPT:
                raise BanksomError(f"The disk of {target.parent} is too full to unpack {name}.")
            file.write(block)
    text = _survey(target, name)
    assert text is not None
    return text


def _is_packed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == GZIP_MAGIC


def _survey(path: Path, name: str) -> Text | None:
    """Check the bytes and count the lines. None means that the line endings need evening out."""
    newlines = returns = last_filled = filled = 0
    has_quotes = is_open = False
    with path.open("rb") as file:
        while block := file.read(MAX_LINE_BYTES) + file.readline(MAX_LINE_BYTES + 1):
            codes = np.frombuffer(block, np.uint8)
            ends = np.flatnonzero(codes == ord("\n"))
            lengths = np.diff(ends, prepend=-1, append=len(block)) - 1
            if b"\0" in block:
                line = newlines + block.count(b"\n", 0, block.find(0)) + 1
                raise _wrong_encoding(f"{name}, line {line:,}", "utf-8")
            if b"\r" in block:
                is_pair = codes[np.maximum(ends - 1, 0)] == ord("\r")
                if np.count_nonzero(codes == ord("\r")) > is_pair.sum():
                    return None
                returns += int(is_pair.sum())
                lengths[:-1] -= is_pair
            if lengths.max() > MAX_LINE_BYTES:
                raise BanksomError(
                    f"{name}, line {newlines + lengths.argmax() + 1:,} is longer than the limit of "
                    "1 MB. Export the file as CSV, with a line for each row."
                )
            _check_utf8(block, name, newlines)
            if len(is_filled := np.flatnonzero(lengths)):
                last_filled = newlines + int(is_filled[-1]) + 1
            filled += len(is_filled)
            newlines += len(ends)
            has_quotes = has_quotes or b'"' in block or b"\\" in block
            is_open = bool(lengths[-1])
    if returns not in (0, newlines):
        return None
    return Text(path, last_filled, filled, not is_open, has_quotes)


def _check_utf8(block: bytes, name: str, lines_before: int) -> None:
    try:
        if not block.isascii():
            block.decode()
    except UnicodeDecodeError as error:
        line = lines_before + block.count(b"\n", 0, error.start) + 1
        if error.reason == "unexpected end of data":
            raise BanksomError(
                f"{name} is cut off in line {line:,}. Have it delivered again."
            ) from None
        raise _wrong_encoding(f"{name}, line {line:,}", "utf-8") from None


def _wrong_encoding(where: str, encoding: str) -> BanksomError:
    return BanksomError(
        f"{where} is not text in the encoding {encoding}. Save the file as UTF-8, or set "
        'source.encoding, such as "cp1252" (Windows) or "utf-16" (Excel\'s Unicode text).'
    )
