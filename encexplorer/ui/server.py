"""Start the web server, and keep it and its pages from contacting any other host."""

import os
import socket
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import config, net_util

from encexplorer.dataset.locations import asset_root
from encexplorer.errors import EncexplorerError, EncexplorerWarning
from encexplorer.limits import MAX_FILE_MB
from encexplorer.ui.visitors import cookie_for, sweeping

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERY_INTERFACE = ("0.0.0.0", "::")
ALLOWED_HOSTS_VARIABLE = "STREAMLIT_SERVER_ALLOWED_HOSTS"
# The browser refuses any request to another host, whatever a page holds.
CONTENT_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"


def stay_offline() -> None:
    """Switch off Streamlit's look-ups of this machine's addresses, which no option does.

    It asks an outside service for them when it prints its banner and when it checks an origin.
    """
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    net_util.get_internal_ip = lambda: None


def add_headers(app: ASGIApp) -> ASGIApp:
    """Middleware that sends each page its visitor's cookie, and a policy against other hosts."""

    async def with_headers(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                request, headers = HTTPConnection(scope), MutableHeaders(scope=message)
                headers.append("Content-Security-Policy", CONTENT_POLICY)
                types = request.headers.get("accept", "") + headers.get("content-type", "")
                if "text/html" in types:
                    headers.append("Set-Cookie", cookie_for(request))
            await send(message)

        await app(scope, receive, send_with_headers)

    return with_headers


def answer_to_local_names_only() -> None:
    """Otherwise a web page could reach the app by pointing its own name at this machine."""
    named = config.get_option("server.allowedHosts") or ALLOWED_HOSTS_VARIABLE in os.environ
    if config.get_option("server.address") in LOOPBACK and not named:
        config.set_option("server.allowedHosts", list(LOOPBACK))


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """What holds while the server runs, whether `encexplorer` or `streamlit run` started it."""
    answer_to_local_names_only()
    # They advise a programmer, and would put visitors' labels in the log.
    warnings.simplefilter("ignore", EncexplorerWarning)
    async with sweeping():
        yield


def options(host: str, port: int | None) -> list[str]:
    """The flags for ``streamlit run``. They win over any configuration file."""
    flags = [
        f"--server.address={host}",
        f"--server.maxUploadSize={MAX_FILE_MB.value}",
        "--browser.gatherUsageStats=false",
    ]
    if port is not None:
        flags.append(f"--server.port={port}")
    if host in EVERY_INTERFACE:
        flags.append(f"--browser.serverAddress={socket.gethostname()}")  # Only for the banner.
    return flags


def serve(host: str, port: int | None) -> None:
    """Run the app until it is interrupted. Without a port, the first free one from 8501."""
    from streamlit.web import cli

    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port or 0), family=family).close()
    except (OSError, OverflowError, TypeError) as error:
        where = host if port is None else f"{host}, port {port}"
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0].rstrip(".")
        raise EncexplorerError(
            f"Cannot listen on {where}: {reason}. Choose another --host or --port."
        ) from None
    stay_offline()
    cli.main(["run", str(asset_root() / "app.py"), *options(host, port)], standalone_mode=False)
