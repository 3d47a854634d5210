"""Atomic writes: neither a reader nor a kill finds half a file or half a folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a path for a new file or folder, which one rename then makes `target`.

    The draft lies under `scratch`, on the same file system, or else beside the target.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=scratch or target.parent) as work:
        draft = Path(work, target.name)
        yield draft
        if draft.is_dir():
            discard(target, Path(work))
        draft.replace(target)


def write_text(target: Path, text: str, scratch: Path | None = None) -> None:
    with replacing(target, scratch) as draft:
        draft.write_text(text, encoding="utf-8")


def discard(path: Path, scratch: Path) -> None:
    """Remove a file or a folder, if it is there."""
    if path.exists():
        with tempfile.TemporaryDirectory(dir=scratch) as trash:
            path.rename(Path(trash, path.name))
