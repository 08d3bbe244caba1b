"""The HTTP interface. docs/service.md describes it."""

import asyncio
import json
import logging
import re
import secrets
from collections.abc import AsyncIterator, Callable
from functools import partial
from ipaddress import ip_address
from typing import Annotated, Any, TypeVar
from weakref import WeakValueDictionary

import msgspec
from fastapi import Depends, FastAPI, Header, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException as AnyHTTPException

from dialogue import __version__
from dialogue.core.errors import DialogueError
from dialogue.core.names import ENVELOPE
from dialogue.hosts.service.conversations import Access, Forbidden, StoredConversations, Unknown
from dialogue.hosts.service.stream import Stream
from dialogue.referee.verdict import Verdict

T = TypeVar("T")
BODY_SIZE = 262_144
_MOVE = {
    "type": "object",
    "required": ["locution"],
    "properties": {name: {"type": "string"} for name in ENVELOPE},
}

_queues: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], asyncio.Lock] = WeakValueDictionary()

_Bearer = Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]
_MaybeBearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Start(msgspec.Struct, forbid_unknown_fields=True):
    protocol: Annotated[str, msgspec.Meta(max_length=200)]
    participants: Annotated[list[str], msgspec.Meta(max_length=1_000)] | None = None
    roles: dict[str, str] = {}
    parameters: dict[str, Any] | None = None
    facts: dict[str, list[Any]] | None = None


class Forfeit(msgspec.Struct, forbid_unknown_fields=True):
    debtor: str


class Judged(BaseModel):
    ok: bool
    rule: str | None
    message: str
    advice: str
    late: bool


def application(
    conversations: StoredConversations, operator: str | None = None, stopping: Callable[[], bool] = bool
) -> FastAPI:
    """Without an `operator`'s token, conversations can be started at a loopback address only."""
    # The interactive pages are off, because they load scripts from elsewhere.
    app = FastAPI(
        title="dialogue",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        max_body_size=BODY_SIZE,
    )
    for error in (DialogueError, AnyHTTPException, RequestValidationError, SQLAlchemyError):
        app.add_exception_handler(error, _failure)

    def reader(id: str, bearer: _Bearer, _: Annotated[None, Depends(_turn, scope="function")]) -> Access:
        access = conversations.authorize(id, bearer.credentials)
        conversations.refresh(access.conversation)
        return access

    Reader = Annotated[Access, Depends(reader)]

    # First, since routes are tried in order.
    @app.post(
        "/conversations/{id}/moves",
        response_model=Judged,
        responses={409: {"model": Judged, "description": "The move is refused"}},
        openapi_extra=_takes(_MOVE),
    )
    async def make_a_move(id: str, bearer: _Bearer, request: Request) -> Response:
        """Answers once the move is stored. After a lost answer, send it again with the same `id`."""

        def submit(body: bytes) -> Verdict:
            access = conversations.authorize(id, bearer.credentials)
            return conversations.change(
                access.conversation,
                partial(access.conversation.submit, _read(body, dict[str, Any]), _agent(access)),
            )

        body = await request.body()
        async with _queue(id):
            verdict = await run_in_threadpool(submit, body)
        return JSONResponse({name: getattr(verdict, name) for name in Judged.model_fields}, _status(verdict))

    @app.post("/conversations", status_code=201, openapi_extra=_takes(Start))
    def start_a_conversation(
        bearer: _MaybeBearer, request: Request, body: Annotated[bytes, Depends(_body)]
    ) -> dict[str, Any]:
        """The tokens are shown this once."""
        given = bearer.credentials if bearer else ""
        # A web page can reach loopback under its own site's name, so the name counts as well as the address.
        local = all(map(is_loopback, (_host_name(request), (request.scope.get("server") or [None])[0])))
        if not (secrets.compare_digest(given.encode(), operator.encode()) if operator else local):
            raise HTTPException(
                401, "starting a conversation takes the operator's token", {"WWW-Authenticate": "Bearer"}
            )
        if not operator and _is_from_another_origin(request):
            raise Forbidden("a web page of another origin cannot start a conversation")
        start = _read(body, Start)
        return conversations.start(
            start.protocol, start.participants, start.roles, parameters=start.parameters, facts=start.facts
        )

    @app.get("/protocols")
    def protocols() -> dict[str, list[str]]:
        return {"protocols": conversations.names}

    @app.get("/conversations/{id}")
    def state(access: Reader) -> dict[str, Any]:
        """The status, variables, stores and obligations that the token's holder may see."""
        return access.conversation.state(access.agent)

    @app.get("/conversations/{id}/moves")
    def moves(access: Reader) -> dict[str, list[dict[str, Any]]]:
        """The accepted moves that the token's holder may see."""
        return {"moves": access.conversation.moves(access.agent)}

    @app.get("/conversations/{id}/legal-moves")
    def legal_moves(access: Reader) -> dict[str, Any]:
        found = access.conversation.legal_moves(_agent(access))
        return {
            "legal_moves": [{"move": each, "provided": each.provided, "text": str(each)} for each in found]
        }

    @app.get("/conversations/{id}/schema")
    def schema(access: Reader, loose: bool = False) -> dict[str, Any]:
        """A JSON Schema of the legal moves."""
        return access.conversation.move_schema(_agent(access), loose)

    @app.get("/conversations/{id}/tools")
    def tools(access: Reader) -> dict[str, Any]:
        return {"tools": access.conversation.tools(_agent(access))}

    @app.get("/conversations/{id}/briefing")
    def briefing(access: Reader) -> dict[str, str]:
        return {"briefing": access.conversation.briefing(_agent(access))}

    @app.get(
        "/conversations/{id}/events",
        response_class=StreamingResponse,
        responses={204: {"description": "The conversation has ended, and no event is left"}},
    )
    async def events(
        id: str,
        bearer: _Bearer,
        after: Annotated[int, Query(ge=0)] = 0,
        last_event_id: Annotated[int | None, Header(ge=0)] = None,
    ) -> Response:
        """Server-sent events, from the first or `after` so many, until the conversation ends."""
        sent = after if last_event_id is None else last_event_id
        stream = Stream(conversations, id, bearer.credentials, sent, _queue(id))
        headers = {"Cache-Control": "no-store"}
        if await stream.is_finished():  # An EventSource reconnects after a 200, but not after a 204.
            return Response(status_code=204, headers=headers)
        return StreamingResponse(stream.text(stopping), media_type="text/event-stream", headers=headers)

    @app.post("/conversations/{id}/close")
    def close(access: Reader) -> dict[str, Any]:
        """Takes the host's token."""
        return _as_host(conversations, access, access.conversation.close)

    @app.post("/conversations/{id}/forfeit", openapi_extra=_takes(Forfeit))
    def forfeit(access: Reader, body: Annotated[bytes, Depends(_body)]) -> dict[str, Any]:
        """Ends the conversation against a debtor. Takes the host's token."""
        return _as_host(
            conversations, access, partial(access.conversation.forfeit, _read(body, Forfeit).debtor)
        )

    return app


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _host_name(request: Request) -> str | None:
    """Not `request.url`, which puts the server's own address in place of a header that it cannot read."""
    found = re.fullmatch(r"(?:\[(.*)\]|([^:]*))(?::\d*)?", request.headers.get("host", "").lower())
    return (found[1] or found[2]) if found else None


def _is_from_another_origin(request: Request) -> bool:
    """A browser sends any page's simple POST unasked, but says where it came from. Other clients do not."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):  # Unlike Host, this stays true behind a proxy.
        return site not in ("same-origin", "none")
    if (origin := headers.get("origin")) is None:
        return False
    return origin.lower() != f"{request.scope['scheme']}://{headers.get('host', '').lower()}"


async def _body(request: Request) -> bytes:
    return await request.body()


def _queue(id: str) -> asyncio.Lock:
    """Requests wait here and not in a thread, or one slow conversation could take every thread."""
    return _queues.setdefault((asyncio.get_running_loop(), id), asyncio.Lock())


async def _turn(id: str, _: Annotated[bytes, Depends(_body)]) -> AsyncIterator[None]:
    """The body comes first, so that a slow sender keeps nobody waiting."""
    async with _queue(id):
        yield


def _read(body: bytes, shape: type[T]) -> T:
    """Not left to the framework, which would let in text that cannot be written back as UTF-8."""
    try:
        return msgspec.json.decode(body, type=shape)
    except (ValueError, RecursionError) as error:
        status = 422 if isinstance(error, msgspec.ValidationError) else 400
        raise HTTPException(status, f"cannot read the request: {error}") from None


def _takes(shape: dict[str, Any] | type) -> dict[str, Any]:
    schema = shape if isinstance(shape, dict) else msgspec.json.schema(shape)["$defs"][shape.__name__]
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def _status(verdict: Verdict) -> int:
    if verdict.ok:
        return 200
    return 403 if verdict.rule == "speaker" else 409


def _agent(access: Access) -> str:
    if access.agent is None:
        raise Forbidden("this takes a participant's token, not the host's")
    return access.agent


def _as_host(conversations: StoredConversations, access: Access, act: Callable[[], None]) -> dict[str, Any]:
    if access.agent is not None:
        raise Forbidden("this takes the host's token, not a participant's")
    conversations.change(access.conversation, act)
    return access.conversation.state()


def _failure(_: Request, error: Exception) -> Response:
    headers = None
    match error:
        case AnyHTTPException():
            status, message, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():
            causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
            status, message = 422, "; ".join(causes)
        case DialogueError():
            status, message = {Unknown: 404, Forbidden: 403}.get(type(error), 422), str(error)
        case _:
            logging.getLogger("dialogue").error("the database failed: %s", error)
            status, message = 503, "the database failed; send the move again with the same id"
    return Response(json.dumps({"message": message}), status, headers, "application/json")
