"""The SHA-256 of files. One whose stamp is as a memo remembers it is not read again."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from banksom.errors import BanksomError
from banksom.workspace.cache import STAMPED_CHECKSUMS, read_memo, write_memo
from banksom.workspace.fingerprints import Stamp, file_sha256, fingerprint, reliable_stamp


def file_hashes(
    paths: Sequence[Path], memo: Path, scratch: Path, threads: int, folder: Path = Path()
) -> list[str]:
    """Paths that are relative to `folder` are still known when that has moved."""
    with hashing(paths, memo, scratch, threads, folder) as hashes:
        return [each.result() for each in hashes]


@contextmanager
def hashing(
    paths: Sequence[Path], memo: Path, scratch: Path, threads: int, folder: Path = Path()
) -> Iterator[list[Future[str]]]:
    """As `file_hashes`, but the block runs while the files are read."""
    known = STAMPED_CHECKSUMS.validate_json(read_memo(memo) or "{}")
    names = [*map(fingerprint, paths)]  # a path need not be valid Unicode
    stamps = [_stamp(folder / path) for path in paths]
    pool = ThreadPoolExecutor(threads)

    def look_at(path: Path, name: str, stamp: Stamp | None) -> Future[str]:
        sha256, old_stamp = known.get(name, ("", None))
        if not stamp or stamp != old_stamp:
            return pool.submit(_sha256, folder / path)
        remembered = Future[str]()
        remembered.set_result(sha256)
        return remembered

    def remember(hashes: list[Future[str]]) -> None:
        found = zip(names, hashes, stamps, strict=True)
        stamped = {name: (sha256.result(), stamp) for name, sha256, stamp in found if stamp}
        if stamped != known:
            with suppress(OSError):  # `status` may look at a workspace that it cannot write
                write_memo(memo, STAMPED_CHECKSUMS.dump_json(stamped).decode(), scratch)

    try:
        hashes = [*map(look_at, paths, names, stamps)]
        saved = pool.submit(remember, hashes)
        yield hashes
        saved.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _stamp(path: Path) -> Stamp | None:
    with _reading(path), path.open("rb"):  # so that the block never meets a file that is refused
        return reliable_stamp(path)


def _sha256(path: Path) -> str:
    with _reading(path):
        return file_sha256(path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BanksomError(f"Cannot read {path}: {error.strerror}.") from None
