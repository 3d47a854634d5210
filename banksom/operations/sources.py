"""What the source files held when they were last read, so that a month is judged without them."""

import tempfile
from pathlib import Path

from pydantic import BaseModel, ValidationError

from banksom.features.partials.store import extents
from banksom.io.database import connect
from banksom.io.reading.partitions import partition_values
from banksom.ledger import Ledger, load_client_table
from banksom.ledger.fetching import is_fetched, side_file, source_files
from banksom.ledger.ingestion import NOT_MAPPING
from banksom.months import Month
from banksom.paths import printable
from banksom.records import SideInput
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.cache import read_memo, write_memo
from banksom.workspace.fingerprints import Stamp, file_sha256, fingerprint, reliable_stamp
from banksom.workspace.manifest import DataFingerprint, Extent

STATE_FILE = "sources.json"


class Sources(BaseModel):
    source_settings: str
    stamps: dict[str, Stamp | None]
    months: dict[str, DataFingerprint]
    extents: dict[str, Extent]
    last_complete_month: str
    client_file: str | None
    client_tables: dict[str, str] = {}
    """The content's fingerprint as of each month that was asked for."""
    gated: set[str] = set()
    """The months whose ledger gate has passed on these very files."""

    @property
    def default_month(self) -> Month:
        """The one that a run takes if none is named."""
        return Month.parse(self.last_complete_month)

    def unread_files(self, settings: Settings, workspace: Workspace) -> list[Path]:
        """Those that may have changed since, come or gone. Only a fetch tells of remote ones."""
        if not is_fetched(settings, workspace):
            return [Path(name) for name in self.stamps]
        now = take_stamps(settings, workspace)
        if self.source_settings != fingerprint(settings.source.model_dump(mode="json")):
            return [Path(name) for name in now]
        same = {name for name, stamp in now.items() if stamp and stamp == self.stamps.get(name)}
        return [Path(name) for name in sorted({*now, *self.stamps} - same)]

    def client_table(
        self, settings: Settings, workspace: Workspace, month: Month
    ) -> DataFingerprint | None:
        if self.client_file is None:
            return None
        if str(month) not in self.client_tables:
            with tempfile.TemporaryDirectory(dir=workspace.scratch) as folder:
                table = Path(folder, "clients.parquet")
                file = side_file(settings, workspace, "clients")
                load_client_table(settings, file, month, table, workspace.scratch)
                self.client_tables[str(month)] = table_content(settings, table, workspace.scratch)
        return DataFingerprint(self.client_tables[str(month)], self.client_file)

    def save(self, workspace: Workspace) -> None:
        write_memo(workspace.state / STATE_FILE, self.model_dump_json(), workspace.scratch)


def table_content(settings: Settings, client_table: Path, scratch: Path) -> str:
    """The fingerprint of a loaded client table."""
    with connect(settings.resources, scratch) as db:
        db.view("client_table", [client_table])
        content = db.arrow("operations/client_table_content").to_pylist()
        return fingerprint(db.connection.table("client_table").columns, content)


def last_sources(workspace: Workspace) -> Sources | None:
    try:
        return Sources.model_validate_json(read_memo(workspace.state / STATE_FILE) or "")
    except ValidationError:  # absent, damaged or of another version: the next read replaces it
        return None


def take_stamps(settings: Settings, workspace: Workspace) -> dict[str, Stamp | None]:
    """Take them before reading, so that a change during the read shows afterwards."""
    paths = [file.path for file in source_files(settings, workspace)]
    return {printable(path): reliable_stamp(path) for path in paths}


def record_sources(
    settings: Settings, workspace: Workspace, ledger: Ledger, stamps: dict[str, Stamp | None]
) -> Sources:
    last = last_sources(workspace)
    if last and not last.unread_files(settings, workspace):
        return last
    mapping = settings.source.model_dump(mode="json", exclude=NOT_MAPPING, exclude_defaults=True)
    holders, held = side_file(settings, workspace, "accounts"), []
    if holders and settings.source.accounts:
        held = [file_sha256(holders.path), settings.source.accounts.joint]
    months = {}
    for month in ledger.months:
        hashes = sorted(
            "".join([e.sha256, *map(str, partition_values(e.path).items())])
            for e in ledger.extracts
            if month.index in e.tallies
        )
        months[str(month)] = DataFingerprint(
            ledger.checksum(month), fingerprint(mapping, hashes, *held)
        )
    clients = ledger.client_file
    sources = Sources(
        source_settings=fingerprint(settings.source.model_dump(mode="json")),
        stamps=stamps,
        months=months,
        extents=extents(ledger),
        last_complete_month=str(ledger.last_complete_month()),
        client_file=fingerprint(mapping, file_sha256(clients.path)) if clients else None,
    )
    if last and last.client_file == sources.client_file:
        sources.client_tables = last.client_tables
    sources.save(workspace)
    return sources


def side_inputs(settings: Settings, workspace: Workspace) -> list[SideInput]:
    files = {key: side_file(settings, workspace, key) for key in settings.source.side_tables}
    return [
        SideInput(f"source.{key}", file.name, file_sha256(file.path))
        for key, file in files.items()
        if file
    ]
