"""Opens SQLite or PostgreSQL so that a commit is durable, and several servers can share it."""

import logging
import sqlite3
import time
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from dialogue.core.errors import DialogueError, extra

_PATIENCE = 30  # seconds
_CONNECTIONS = 10  # a thread holds one for a single statement, so the others may as well queue
# Left alone, libpq waits for many minutes on a server that has vanished. A URL may say otherwise.
_LIBPQ = {
    "client_encoding": "utf8",
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "tcp_user_timeout": str(_PATIENCE * 1000),
}
# Any other value flushes the commit, and says how long to wait for standbys, which is the owner's choice.
_FLUSH = """SELECT set_config('synchronous_commit', CASE setting WHEN 'off' THEN 'on' ELSE setting END, false)
            FROM current_setting('synchronous_commit') AS setting"""
_EXCLUSIVELY = {
    "sqlite": ["BEGIN IMMEDIATE"],
    "postgresql": ["BEGIN", f"SELECT pg_advisory_xact_lock({int.from_bytes(b'dialogue')})"],
}


def open_database(url: str, tables: sql.MetaData) -> sql.Engine:
    """Makes the tables that it lacks. No error repeats the URL, which may hold a password."""
    try:
        engine = _engine(url)
        with engine.begin() as db:
            for statement in _EXCLUSIVELY.get(engine.name, ()):  # servers may start at the same moment
                db.exec_driver_sql(statement)
            tables.create_all(db)
    except (ArgumentError, ValueError):
        examples = "sqlite:///dialogue.db or postgresql://user@host/name"
        raise DialogueError(f"the database is a URL, such as {examples}") from None
    except (SQLAlchemyError, ImportError) as error:
        raise DialogueError(f"cannot open the database: {getattr(error, 'orig', error)}") from None
    return engine


def close_database(engine: sql.Engine) -> None:
    """Leaves every commit in an SQLite file itself, which closing does only for the file's last user."""
    if engine.name == "sqlite":
        with engine.connect() as db:
            is_blocked = db.exec_driver_sql("PRAGMA wal_checkpoint(FULL)").scalar()
        if is_blocked:
            message = "another program is using the database, so its latest moves are still in the -wal file"
            logging.getLogger("dialogue").warning(message)
    engine.dispose()


def _engine(url: str) -> sql.Engine:
    address = sql.make_url(url)
    if address.get_backend_name() == "sqlite":
        return _sqlite(address)
    if address.password and url.count("@") > 1:  # or the password's end would be shown as a host's name
        raise DialogueError("in the database's URL, write each @ but the one before the host as %40")
    if address.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return _postgres(address)
    # With any other, we could not say when a commit is durable.
    raise DialogueError("the database is SQLite or PostgreSQL, as sqlite:///FILE or postgresql://HOST/NAME")


def _sqlite(address: sql.URL) -> sql.Engine:
    # SQLite has one writer at a time, and a queue for the connection is quicker than its own sleeping.
    engine = _pooled(address, 1, connect_args={"timeout": _PATIENCE, "check_same_thread": False})

    @sql.event.listens_for(engine, "connect")
    def make_durable(connection: sqlite3.Connection, _: Any) -> None:
        if _write_ahead(connection) != "wal":
            raise DialogueError(
                "a database in memory would lose every move; name a file: sqlite:///dialogue.db"
            )
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")

    return engine


def _write_ahead(connection: sqlite3.Connection) -> str:
    """The mode that results. Of two that change it at once, one is refused without the usual wait."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return str(connection.execute("PRAGMA journal_mode = WAL").fetchone()[0])
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _postgres(address: sql.URL) -> sql.Engine:
    address = address.set(drivername="postgresql+psycopg", query={**_LIBPQ, **address.query})
    with extra("postgres"):
        # With a commit of its own, a server that froze after an insert would keep the others waiting.
        engine = _pooled(address, _CONNECTIONS, isolation_level="AUTOCOMMIT")

    @sql.event.listens_for(engine, "connect")
    def make_durable(connection: Any, _: Any) -> None:
        connection.execute(_FLUSH)
        # At a stricter level, a server that had waited for another to make the tables would not see them.
        connection.execute("SET default_transaction_isolation = 'read committed'")

    return engine


def _pooled(address: sql.URL, size: int, **options: Any) -> sql.Engine:
    pool = {"poolclass": sql.QueuePool, "pool_size": size, "max_overflow": 0, "pool_timeout": _PATIENCE}
    return sql.create_engine(address, hide_parameters=True, **pool, **options)
