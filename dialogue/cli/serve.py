import os
import secrets
import signal
import socket
import sys
from contextlib import closing, suppress

from click import IntRange, option

from dialogue import api
from dialogue.cli import options as o
from dialogue.core.errors import DialogueError, extra

_TOKEN = "DIALOGUE_OPERATOR_TOKEN"


@option("--port", metavar="N", type=IntRange(0, 65535), default=8000, help="0 takes any free port (8000).")
@option("--bind", metavar="ADDRESS", default="127.0.0.1", help="The address to listen on (127.0.0.1).")
@option(
    "--db",
    metavar="URL",
    default="sqlite:///dialogue.db",
    help="postgresql://USER@HOST/NAME, or a file (sqlite:///dialogue.db).",
)
@o.many("--protocol", "FILE", "Offer this spec beside the bundled ones.")
@o.host
def run(port: int, bind: str, db: str, protocol: o.Many, host: o.Many) -> None:
    """Referee conversations over HTTP, and keep them in a database.

    At any address but loopback, starting a conversation takes the operator's token: DIALOGUE_OPERATOR_TOKEN
    from the environment, or else one that is made and printed.

    \b
    Example:
      dialogue serve --port 8000 --db sqlite:///dialogue.db --protocol auction.dlg
    """
    if any("=" not in each for each in host):
        raise DialogueError("--host supplies a host predicate; for the address to listen on, use --bind")
    with extra("postgres" if db.startswith("postgres") else "serve"):
        import uvicorn

        from dialogue.hosts.service import conversations, http, journal

    named, hosts = [api.load(each) for each in protocol], o.hosts(host)
    try:
        family = socket.AF_INET6 if ":" in bind else socket.AF_INET
        listener = socket.create_server((bind, port), family=family, backlog=2048)
    except OSError as error:
        raise DialogueError(f"cannot listen on {bind}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio leaves it off on this socket
    os.umask(0o077)  # the journal holds what participants may not see
    stored = conversations.StoredConversations(journal.Journal(db), named, hosts=hosts)
    address, port = listener.getsockname()[:2]
    if not (operator := os.environ.get(_TOKEN)) and not http.is_loopback(address):
        operator = secrets.token_urlsafe()
        print(f"The operator's token is {operator} (set {_TOKEN} to choose one).", file=sys.stderr)
    app = http.application(stored, operator, lambda: server.should_exit)
    server: uvicorn.Server = uvicorn.Server(
        uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=10)
    )
    name = f"[{address}]" if ":" in address else address
    # Uvicorn raises its signal again once it has stopped, and SIGTERM would then skip the closing.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Uvicorn does not handle SIGHUP. Under `nohup` it is ignored, and must stay so.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with suppress(KeyboardInterrupt), closing(stored.journal):
        print(f"Listening on http://{name}:{port}", file=sys.stderr, flush=True)
        server.run([listener])
