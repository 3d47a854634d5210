"""Objects in S3, chosen by the rules for files. Arrow's client finds keys as AWS's tools do."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath

from pyarrow import fs

from banksom.errors import BanksomError, MissingMonthError, UnreachableError
from banksom.io.reading import files

REQUESTS_AT_ONCE = 8
BYTES_AT_ONCE = 1 << 25
CONNECT_SECONDS, SILENT_SECONDS = 10, 120
CUT = (
    "the server does not answer, or the connection was cut. Check AWS_ENDPOINT_URL and run again, "
    "which goes on where this stopped"
)
FAULTS = {
    "ACCESS_DENIED|SIGNATURE|INVALID_ACCESS|Token|status 40[13]": "access was denied. Check "
    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and their right to list and read",
    "NO_SUCH_BUCKET": "there is no such bucket",
    "Redirect|status 301|region": "the bucket is in another region. Set AWS_REGION",
    "NETWORK_CONNECTION|TIMEOUT": CUT,
}


@dataclass(frozen=True)
class Object:
    key: str
    """With its bucket."""
    size: int
    etag: str

    @property
    def url(self) -> str:
        return f"s3://{self.key}"


class Store:
    def __init__(self) -> None:
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        self.s3 = fs.S3FileSystem(
            endpoint_override=endpoint,
            connect_timeout=CONNECT_SECONDS,
            request_timeout=SILENT_SECONDS,
        )

    def find(self, url: str) -> list[Object]:
        """The extracts behind an object's name, a folder's or a pattern."""
        with _plain_errors(url):
            keys = self._search(url.removeprefix("s3://"))
            if not keys:
                raise BanksomError(f"{url} holds no CSV, Parquet or Excel file. Check the path.")
            with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
                return list(pool.map(self._describe, keys))

    def download(self, wanted: Object, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as copy:
            for part in self._read(wanted):
                copy.write(part)

    def _read(self, wanted: Object) -> Iterator[bytes]:
        with _plain_errors(wanted.url):
            with self.s3.open_input_file(wanted.key) as file:
                while part := file.read(BYTES_AT_ONCE):
                    yield part
            if self._describe(wanted.key) != wanted:
                raise MissingMonthError(f"{wanted.url} was replaced while it was read. Run again.")

    def _describe(self, key: str) -> Object:
        """The listing has only sizes and times, which a replacement may keep."""
        with self.s3.open_input_file(key) as file:
            return Object(key, file.size(), file.metadata().get("ETag", b"").decode())

    def _search(self, path: str) -> list[str]:
        bucket, *parts = path.split("/")
        if parts and self.s3.get_file_info(path).is_file:
            self._refuse_table_formats([path], path, [])
            return [path]
        fixed = list(takewhile(lambda part: not re.search(r"[*?[]", part), parts))
        base, pattern = "/".join([bucket, *fixed]), parts[len(fixed) :]
        listed = self._list(base, recursive=True)
        keys = [key for key in listed if _is_found(key[len(base) + 1 :].split("/"), pattern)]
        self._refuse_table_formats(keys, base, listed)
        present = set(listed)
        for key in map(PurePosixPath, keys):
            if files.is_packed_extract(key) and str(key.with_suffix("")) not in present:
                raise files.packed_error(f"s3://{key}")
        return [key for key in keys if not files.is_packed_extract(PurePosixPath(key))]

    def _list(self, folder: str, recursive: bool = False) -> list[str]:
        selector = fs.FileSelector(folder, allow_not_found=True, recursive=recursive)
        return sorted(info.path for info in self.s3.get_file_info(selector) if info.is_file)

    def _refuse_table_formats(self, keys: list[str], base: str, listed: list[str]) -> None:
        parquet = [PurePosixPath(key) for key in keys if key.endswith(files.PARQUET_SUFFIXES)]
        folders = {str(folder) for key in parquet for folder in key.parents}
        for kind, log in files.TABLE_LOGS.items():
            name, _, pattern = log.partition("/")
            logs = list(listed)
            for above in PurePosixPath(base).parents[:-1] if parquet else ():
                with suppress(OSError):  # the keys may allow no look outside the listed folder
                    logs += self._list(f"{above}/{name}")
            for folder, found, inside in (key.rpartition(f"/{name}/") for key in logs):
                if found and folder in folders and fnmatchcase(inside, pattern or "*"):
                    raise files.table_format_error(f"s3://{folder}", kind)


def _is_found(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """As in a folder: the pattern picks files and folders, and those folders are searched."""
    if not pattern:
        names = [*map(PurePosixPath, parts)]
        if any(files.is_passed_over(name, name is not names[-1]) for name in names):
            return False
        return not names or files.is_extract(names[-1]) or files.is_packed_extract(names[-1])
    if pattern[0] == "**" and _is_found(parts, pattern[1:]):
        return True
    if not parts or parts[0].startswith(".") or files.MARKER.fullmatch(parts[0]):
        return False
    if pattern[0] == "**":
        return len(parts) > 1 and _is_found(parts[1:], pattern)
    is_match = parts[0] == pattern[0] or fnmatchcase(parts[0], pattern[0])
    return is_match and _is_found(parts[1:], pattern[1:])


@contextmanager
def _plain_errors(url: str) -> Iterator[None]:
    """The server's own words may repeat a key or a token."""
    try:
        yield
    except OSError as error:
        said = str(error).partition("AWS Error")[2]
        known = (words for pattern, words in FAULTS.items() if re.search(pattern, said))
        code = re.match(r" (\w+)", said)
        fault = next(known, f"the request failed ({code[1] if code else 'not found'}). Run again")
        kind = UnreachableError if fault == CUT else BanksomError
        raise kind(f"Cannot read {url}: {fault}.") from None
