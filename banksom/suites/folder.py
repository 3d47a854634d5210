"""The folder that gates.suites names. Telling whether it changed needs no Great Expectations."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from banksom.errors import BanksomError
from banksom.paths import printable
from banksom.records import Gate
from banksom.settings import Settings
from banksom.workspace.fingerprints import file_sha256

LEDGER, FEATURES, LABELS = SUITES = ("ledger.json", "features.json", "labels.json")


def suite_files(settings: Settings) -> dict[str, Path]:
    folder = settings.gates.suites
    if folder is None:
        return {}
    remedy = f"gates.suites must be a folder with one or more of {', '.join(SUITES)}."
    try:
        files = {path.name: path for path in folder.iterdir() if not path.name.startswith(".")}
    except OSError as error:
        raise BanksomError(f"Cannot read {printable(folder)}: {error.strerror}. {remedy}") from None
    if not files:
        raise BanksomError(f"{printable(folder)} is empty. {remedy}")
    for name, path in sorted(files.items()):
        if name not in SUITES or not path.is_file():
            raise BanksomError(f"No gate would run {printable(path)}. {remedy} Rename or move it.")
    return {name: files[name] for name in SUITES if name in files}


def unjudged_suites(settings: Settings, gates: Mapping[str, Gate]) -> Iterator[str]:
    """Why a run with these gates has not met today's suites. Removing one changes no result."""
    try:
        for name, path in suite_files(settings).items():
            if name not in gates or gates[name].sha256 != file_sha256(path):
                yield f"the suite {name} is new or has changed"
    except (BanksomError, OSError):  # a run says why
        yield "the folder gates.suites cannot be used"
