"""Conversations in a database. Rows are only ever added, and a call returns once its row is durable.

All text is JSON in ASCII, which a database of any encoding can hold.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sql
from sqlalchemy.exc import IntegrityError

from dialogue.hosts.entries import Entry
from dialogue.hosts.service.database import close_database, open_database
from dialogue.language.diagnostics import Source

_tables = sql.MetaData()
_specs = sql.Table(
    "dialogue_specs",
    _tables,
    sql.Column("digest", sql.String(64), primary_key=True),
    sql.Column("sources", sql.Text, nullable=False),
)
_conversations = sql.Table(
    "dialogue_conversations",
    _tables,
    sql.Column("id", sql.String(32), primary_key=True),
    sql.Column("spec", sql.ForeignKey(_specs.c.digest), nullable=False),
    sql.Column("opening", sql.Text, nullable=False),
    sql.Column("seats", sql.Text, nullable=False),
)
_entries = sql.Table(
    "dialogue_entries",
    _tables,
    sql.Column("conversation", sql.String(32), primary_key=True),
    sql.Column("number", sql.Integer, primary_key=True, autoincrement=False),
    sql.Column("entry", sql.Text, nullable=False),
    sqlite_with_rowid=False,
)
_APPEND = _entries.insert()
_SINCE = (
    sql.select(_entries.c.entry)
    .where(_entries.c.conversation == sql.bindparam("id"), _entries.c.number >= sql.bindparam("number"))
    .order_by(_entries.c.number)
)


class Opening(NamedTuple):
    spec: str
    snapshot: dict[str, Any]
    token_holders: dict[str, str | None]  # The key is the hash of a token, and None stands for the host.


class Overtaken(Exception):
    """Another writer has taken this place in the conversation."""


class Journal:
    def __init__(self, url: str) -> None:
        self.engine = open_database(url, _tables)

    def close(self) -> None:
        close_database(self.engine)

    def keep_spec(self, sources: Sequence[Source]) -> str:
        text = json.dumps([[*each.within, each.text] for each in sources])
        digest = sha256(text.encode()).hexdigest()
        with suppress(IntegrityError):  # it is there already
            self._insert(_specs.insert(), digest=digest, sources=text)
        return digest

    def spec(self, digest: str) -> list[Source]:
        with self.engine.connect() as db:
            text = db.execute(sql.select(_specs.c.sources).where(_specs.c.digest == digest)).scalar_one()
        return [
            Source(f"<stored spec {n}>", each[-1], tuple(each[:-1]))
            for n, each in enumerate(json.loads(text), 1)
        ]

    def begin(self, id: str, opening: Opening) -> None:
        snapshot = json.dumps(opening.snapshot)
        holders = json.dumps(opening.token_holders)
        self._insert(_conversations.insert(), id=id, spec=opening.spec, opening=snapshot, seats=holders)

    def opening(self, id: str) -> Opening | None:
        with self.engine.connect() as db:
            row = db.execute(_conversations.select().where(_conversations.c.id == id)).first()
        return None if row is None else Opening(row.spec, json.loads(row.opening), json.loads(row.seats))

    def append(self, id: str, number: int, entry: Entry) -> None:
        try:
            self._insert(
                _APPEND, conversation=id, number=number, entry=json.dumps(msgspec.to_builtins(entry))
            )
        except IntegrityError:
            raise Overtaken from None

    def entries(self, id: str, since: int = 0) -> list[Entry]:
        with self.engine.connect() as db:
            texts = db.execute(_SINCE, {"id": id, "number": since}).scalars().all()
        return [msgspec.convert(json.loads(text), Entry) for text in texts]

    def _insert(self, statement: sql.Insert, **row: Any) -> None:
        with self.engine.begin() as db:
            db.execute(statement, row)
