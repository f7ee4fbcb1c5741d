"""`kbner serve`."""

import socket
from contextlib import suppress
from pathlib import Path

import click

from kbner.commands import options
from kbner.errors import KbnerError, missing_extra
from kbner.hosts import is_loopback
from kbner.progress import log

# Each waiting request may hold its whole upload in memory.
_MOST_CONNECTIONS = 64


@click.command("serve")
@options.model_argument
@options.newer_db_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="Also answer under this host name. Repeat it.")
@options.threshold_option()
@options.link_option
@options.roles_option
@options.device_option
@options.precision_option()
def command(
    model: Path,
    db: Path | None,
    host: str,
    port: int,
    allow_host: tuple[str, ...],
    threshold: float,
    link: dict[str, list[str]],
    roles: Path | None,
    device: str,
    precision: str,
) -> None:
    """Serve a model: a page to paste text or drop a paper on, and a JSON endpoint.

    It prints its address once it is ready. Only this computer can reach it, unless --host says otherwise.
    """
    try:
        import fastapi  # noqa: F401
        import uvicorn
    except ModuleNotFoundError:
        raise missing_extra("serve") from None
    from kbner.pipeline.model_folder import load
    from kbner.report.roles import load_roles
    from kbner.serve.app import create_app

    card_roles = load_roles(roles)
    with _listen(host, port) as listener:
        loaded = load(model, db=db, link=link, device=device, precision=precision)
        app = create_app(loaded, roles=card_roles, threshold=threshold, host_names=(host, *allow_host))
        if not is_loopback(host):
            log.warning("Anyone who can reach %s can use this service: it has no login.", host)
        click.echo(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        log.info("Open that address in a browser. Ctrl+C stops the service.")
        settings = uvicorn.Config(app, log_level="warning", limit_concurrency=_MOST_CONNECTIONS, server_header=False)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(settings).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():
        raise click.BadParameter("it is empty, which would open the service to every network.", param_hint="--host")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise KbnerError(f"Cannot listen on {host}, port {port} ({cause}). Choose another --port or --host.") from None
    # asyncio sets this only on its own sockets. Without it, each reply on a kept connection is held back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
