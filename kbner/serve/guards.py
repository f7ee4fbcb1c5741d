"""What keeps the service for its own user: no other web page may call it, and no request may be endless."""

from collections.abc import Collection
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

from kbner.hosts import is_address

_READING_METHODS = ("GET", "HEAD")


def require_own_site(request: Request, host_names: Collection[str]) -> None:
    """Refuse a request under a name that is not ours, as DNS rebinding sends, or one that another site's page made."""
    host = request.headers.get("host", "").lower()
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        name = ""
    # An address cannot be rebound, so only names need to be listed.
    if not (name == "localhost" or name in host_names or is_address(name)):
        raise HTTPException(
            403, f"This service is not known as {name!r:.100}. Start it with --allow-host for that name."
        )
    origin = request.headers.get("origin")
    foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
    if foreign or (request.method not in _READING_METHODS and _is_from_another_site(request)):
        raise HTTPException(403, "Other web pages may not use this service. Use its own page, or a program.")


async def limited_body(request: Request, limit: int) -> bytes:
    """Read the body, and stop at the limit whatever length the request claims."""
    too_large = HTTPException(413, f"The request is over the limit of {limit / 10**6:g} MB. Use `kbner extract`.")
    claimed = request.headers.get("content-length", "")
    if claimed.isdecimal() and int(claimed) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)


def _is_from_another_site(request: Request) -> bool:
    return request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
