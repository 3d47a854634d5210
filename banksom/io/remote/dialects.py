"""What differs between databases: how to connect, select a column and sum up rows."""

import importlib
import re
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import date
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import pyarrow as pa

from banksom.errors import BanksomError
from banksom.io.database import limits
from banksom.io.reading.table import literal
from banksom.paths import printable
from banksom.settings.places import name_parts
from banksom.settings.resources import Resources

Kind = Literal["time", "whole", "number", "digits", "text", "any", "other"]
"""`digits` are numbers that come as text, because Arrow has no type that holds them all."""

BACKTICKS = ("mysql", "mariadb", "bigquery", "databricks", "spark")
BUSY_MILLISECONDS = 60_000


@dataclass(frozen=True)
class Column:
    name: str
    sql: str
    kind: Kind


@dataclass(frozen=True)
class Access:
    resources: Resources
    scratch: Path
    zone: str = "UTC"
    """Days and months are this zone's."""
    is_writing: bool = False


class Dialect:
    """Any database with an ADBC driver, in standard SQL. Holds the URL, so it is never shown."""

    text_type = "varchar(255)"

    def __init__(self, scheme: str, url: str, folder: Path, access: Access) -> None:
        self.scheme, self.url, self.folder, self.access = scheme, url, folder, access
        self.adbc: Any = None

    def connect(self) -> None:
        """`flightsql+grpc://host` gives grpc://host to the driver flightsql."""
        driver, _, inner = self.scheme.partition("+")
        url = self.url[len(driver) + 1 :] if inner else self.url
        manager = _driver("manager", "adbc")
        if find_spec(f"adbc_driver_{driver}"):
            self.adbc = importlib.import_module(f"adbc_driver_{driver}.dbapi").connect(url)
            return
        try:
            self.adbc = manager.connect(driver=driver, uri=url)
        except manager.Error as error:
            if error.status_code.name != "NOT_FOUND":
                raise
            raise BanksomError(
                f"No ADBC driver called {driver} is installed. If its makers publish one, run: "
                f"dbc install {driver}, or pip install adbc-driver-{driver}."
            ) from None

    def close(self) -> None:
        with suppress(Exception):  # it may have been cut, or never made
            self.adbc.close()

    def execute(self, sql: str) -> None:
        with self.adbc.cursor() as cursor:
            cursor.adbc_statement.set_sql_query(sql)
            cursor.adbc_statement.execute_update()

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        table = self.arrow(sql)
        return list(zip(*(column.to_pylist() for column in table.columns), strict=True))

    def arrow(self, sql: str) -> pa.Table:
        with self.adbc.cursor() as cursor:
            return cursor.execute(sql).fetch_arrow_table()

    def quoted(self, name: str) -> str:
        mark = "`" if self.scheme.startswith(BACKTICKS) else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def table_sql(self, table: str) -> str:
        return ".".join(map(self.quoted, name_parts(table)))

    def date_sql(self, day: date) -> str:
        return f"cast('{day}' as date)"

    def schema(self, relation: str) -> pa.Schema:
        return self.arrow(f"select * from {relation} t where 1 = 0").schema

    def columns(self, relation: str) -> list[Column]:
        """Of the relation, under the alias `t`."""
        return [
            Column(field.name, f"t.{self.quoted(field.name)}", kind_of(field.type))
            for field in self.schema(relation)
        ]

    def declared_kinds(self, table: str) -> dict[str, Kind] | None:
        """None if there is no such table."""
        try:
            return {column.name: column.kind for column in self.columns(self.table_sql(table))}
        except self.adbc.Error as error:
            if not re.search("(?i)not exist|not found|no such|invalid object", str(error)):
                raise
            self.adbc.rollback()
            return None

    def summarise(
        self, relation: str, columns: Sequence[Column], key: str, shown: str, codes: Sequence[str]
    ) -> list[tuple[Any, ...]]:
        """Rows of the `key`, the least `shown`, a count, and what changes when a row does.

        Standard SQL has no hash. So this adds up the numbers for each combination of `codes`.
        """
        figures = []
        for column in columns:
            if column.kind in ("whole", "number"):
                figures.append(f"sum(cast({column.sql} as decimal(38, 4)))")
            if column.kind != "other":
                figures += [f"{how}({column.sql})" for how in ("count", "min", "max")]
        return self.rows(_summary(relation, key, shown, figures, codes))

    def twin(self) -> "Dialect | None":
        """A second connection that sees the very same rows, if the database can give one."""
        return None

    def lock(self, table: str) -> None:
        """Keep other writers out until the commit."""

    def append(self, table: str, rows: pa.Table) -> None:
        """Drivers go by the position of a column."""
        rows = rows.select(self.schema(self.table_sql(table)).names)
        *_, catalog, schema, name = None, None, *name_parts(table)
        with self.adbc.cursor() as cursor:
            cursor.adbc_ingest(name, rows, "append", catalog_name=catalog, db_schema_name=schema)

    def file(self) -> Path:
        """sqlite:///bank.db is relative, and sqlite:////data/bank.db is not."""
        if not self.url.startswith(f"{self.scheme}:///"):
            raise BanksomError(f"Write the database's file as {self.scheme}:///PATH.")
        path = self.folder / Path(self.url.partition(":///")[2]).expanduser()
        if not (path.is_file() or (self.access.is_writing and path.parent.is_dir())):
            raise BanksomError(f"There is no database {printable(path)}. Check the path.")
        return path


class PostgreSQL(Dialect):
    text_type = "text"
    KINDS: dict[str, Kind] = {  # noqa: RUF012
        **dict.fromkeys(["date", "timestamp without time zone"], "time"),
        **dict.fromkeys(["timestamp with time zone"], "time"),
        **dict.fromkeys(["smallint", "integer", "bigint"], "whole"),
        **dict.fromkeys(["real", "double precision"], "number"),
        **dict.fromkeys(["numeric", "money"], "digits"),
        **dict.fromkeys(["text", "character varying", "character"], "text"),
    }
    # Without these, a server that has gone silent is waited for, for hours. The URL's own win.
    OPTIONS = (
        "connect_timeout=30&keepalives_idle=60&keepalives_interval=10&application_name=banksom"
    )

    def connect(self) -> None:
        parts = re.fullmatch(r".*?://((?:[^@/]*@)?[^?]*)\??(.*)", self.url, re.DOTALL)
        assert parts
        url = f"postgresql://{parts[1]}?{self.OPTIONS}&{parts[2]}".removesuffix("&")
        self.adbc = _driver("postgresql", "postgresql").connect(url)
        if not self.access.is_writing:
            self._begin_reading()

    def _begin_reading(self) -> None:
        """One snapshot serves the summary and every month, whatever is loaded meanwhile."""
        self.execute("set transaction isolation level repeatable read, read only")
        self.execute(f"set local timezone = {literal(self.access.zone)}")

    def date_sql(self, day: date) -> str:
        """It takes the column's type. A date would be converted again for every row."""
        return f"'{day}'"

    def columns(self, relation: str) -> list[Column]:
        own = {name: f"t.{self.quoted(name)}" for name in self.schema(relation).names}
        # coalesce gives a domain's base type.
        asked = ", ".join(f"pg_typeof(coalesce({sql}, null))::text" for sql in own.values())
        (types,) = self.rows(f"select {asked} from (select) s left join {relation} t on false")
        columns = []
        for (name, sql), declared in zip(own.items(), types, strict=True):
            kind = self.KINDS.get(declared, "other")
            if kind == "time":
                sql = f"case when isfinite({sql}) then {sql} end"
            elif kind == "digits":  # money would come in cents, and the driver is slow at digits
                sql = f"{sql}::numeric::text"
            elif kind == "other":  # a uuid would come as bytes
                sql = f"{sql}::text"
            columns.append(Column(name, sql, kind))
        return columns

    def summarise(
        self, relation: str, columns: Sequence[Column], key: str, shown: str, codes: Sequence[str]
    ) -> list[tuple[Any, ...]]:
        # A numeric's hash leaves out its sign. A record's is linear in its fields, so a sum of
        # such hashes would miss two rows that swap a value.
        cells = []
        for column in columns:
            number = column.sql.removesuffix("::text")
            cells += [number, f"{number} < 0"] if column.kind == "digits" else [column.sql]
        digest = f"hashint8(hash_record_extended(row({', '.join(cells)}), 0))"
        # The union hides how many distinct times there are. The planner would expect as many
        # days, and sort all the rows on one core.
        hashed = f"""(
            select {key} as day, {shown} as shown, {digest} as digest from {relation} t
            union all select null, null, null where false
        )"""
        return self.rows(_summary(hashed, "day", "shown", ["sum(digest)"]))

    def twin(self) -> Dialect | None:
        twin = PostgreSQL(self.scheme, self.url, self.folder, self.access)
        export = "select pg_export_snapshot()"
        try:
            twin.connect()
            twin.rows(export)  # where that fails, it would end our own transaction
            twin.adbc.rollback()
            twin._begin_reading()
            ((snapshot,),) = self.rows(export)
            twin.execute(f"set transaction snapshot {literal(snapshot)}")
            # Parallel workers would hand each row on once more. The two queries take their place.
            for each in (twin, self):
                each.execute("set local max_parallel_workers_per_gather = 0")
                each.execute("set local jit = off")
        except self.adbc.Error:  # a limit on connections, or a pool that leads to another server
            twin.close()
            return None
        return twin

    def lock(self, table: str) -> None:
        self.execute(f"lock table {self.table_sql(table)} in share row exclusive mode")

    def append(self, table: str, rows: pa.Table) -> None:
        """Its binary COPY converts nothing."""
        digits = {c.name for c in self.columns(self.table_sql(table)) if c.kind == "digits"}
        types = {
            field.name: pa.decimal128(18, 6) if field.name in digits else field.type
            for field in self.schema(self.table_sql(table))
        }
        super().append(table, rows.select(types).cast(pa.schema(types)))


class DuckDB(Dialect):
    text_type = "varchar"

    def connect(self) -> None:
        manager = _driver("manager", "adbc")
        library = importlib.import_module("adbc_driver_duckdb").driver_path()  # part of duckdb
        allowed = limits(self.access.resources, self.access.scratch / "spill")
        options = {key: str(value) for key, value in allowed.items()}
        options["access_mode"] = "read_write" if self.access.is_writing else "read_only"
        self.adbc = manager.connect(
            driver=library,
            entrypoint="duckdb_adbc_init",
            db_kwargs={"path": str(self.file()), **options},
        )
        self.execute(f"set timezone = {literal(self.access.zone)}")

    def columns(self, relation: str) -> list[Column]:
        """Parquet cannot hold all of the other types, such as an interval."""
        return [
            replace(column, sql=f"{column.sql}::varchar") if column.kind == "other" else column
            for column in super().columns(relation)
        ]

    def summarise(
        self, relation: str, columns: Sequence[Column], key: str, shown: str, codes: Sequence[str]
    ) -> list[tuple[Any, ...]]:
        digest = f"sum(hash(hash({', '.join(column.sql for column in columns)})))::varchar"
        return self.rows(_summary(relation, key, shown, [digest]))

    def append(self, table: str, rows: pa.Table) -> None:
        """In SQL, the first part of a name may also be the database's own."""
        with self.adbc.cursor() as cursor:
            cursor.adbc_ingest("new_rows", rows, temporary=True)
        self.execute(f"insert into {self.table_sql(table)} by name from temp.new_rows")


class SQLite(Dialect):
    text_type = "text"

    def connect(self) -> None:
        self.adbc = _driver("sqlite", "sqlite").connect(self._uri())
        self.execute(f"pragma busy_timeout = {BUSY_MILLISECONDS}")

    def columns(self, relation: str) -> list[Column]:
        """All come as text, because each cell has its own type and the driver takes the first's."""
        own = {name: f"t.{self.quoted(name)}" for name in self.schema(relation).names}
        asked = ", ".join(f"max(typeof({sql}) = 'text' and {sql} <> '')" for sql in own.values())
        (has_text,) = self.rows(f"select {asked} from {relation} t")
        return [
            Column(
                name,
                f"case typeof({sql}) when 'blob' then hex({sql}) when 'real' then quote({sql}) "
                f"else coalesce(cast({sql} as text), '') end",
                "text" if is_text else "digits",
            )
            for (name, sql), is_text in zip(own.items(), has_text, strict=True)
        ]

    def declared_kinds(self, table: str) -> dict[str, Kind] | None:
        *_, schema, name = "main", *name_parts(table)
        asked = f"select name, type from pragma_table_info({literal(name)}, {literal(schema)})"
        return {column: _affinity(declared) for column, declared in self.rows(asked)} or None

    def summarise(
        self, relation: str, columns: Sequence[Column], key: str, shown: str, codes: Sequence[str]
    ) -> list[tuple[Any, ...]]:
        """SQLite has no hash, and only Python's own connection can be given one."""
        row = " || ',' || ".join(f"quote(t.{self.quoted(column.name)})" for column in columns)
        digest = f"sum(crc32(cast({row} as blob)))"
        self.adbc.close()  # two copies of SQLite in one process would release each other's locks
        with closing(sqlite3.connect(self._uri(), BUSY_MILLISECONDS / 1000, uri=True)) as own:
            own.create_function("crc32", 1, zlib.crc32)
            groups = own.execute(_summary(relation, key, shown, [digest])).fetchall()
        self.connect()
        return groups

    def _uri(self) -> str:
        return f"file:{quote(bytes(self.file()))}?mode={'rwc' if self.access.is_writing else 'ro'}"


DIALECTS = {"postgresql": PostgreSQL, "postgres": PostgreSQL, "sqlite": SQLite, "duckdb": DuckDB}


def _driver(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(f"adbc_driver_{name}.dbapi")
    except ImportError:
        raise BanksomError(
            f"This database needs its driver. Run: pip install adbc-driver-{name} (in banksom's "
            f'folder, pip install ".[{extra}]" does the same).'
        ) from None


def _summary(
    relation: str, key: str, shown: str, figures: Sequence[str], codes: Sequence[str] = ()
) -> str:
    selected = ", ".join([key, f"min({shown})", "count(*)", *figures, *codes])
    return f"select {selected} from {relation} t group by {', '.join([key, *codes])}"


def _affinity(declared: str) -> Kind:
    """SQLite turns text into a number where it can, unless the type says text or nothing."""
    if re.search("(?i)char|clob|text", declared):
        return "text"
    return "digits" if declared else "any"


def kind_of(kind: pa.DataType) -> Kind:
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "time"
    if pa.types.is_integer(kind):
        return "whole"
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    return "text" if kind in (pa.string(), pa.large_string(), pa.string_view()) else "other"
