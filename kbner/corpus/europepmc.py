"""Fetching an open-access paper from Europe PMC by its PMC id."""

import io
import os

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from kbner import __version__
from kbner.corpus.source import Source
from kbner.errors import KbnerError, first_line
from kbner.files import MAX_TEXT_BYTES

EUROPE_PMC = "https://www.ebi.ac.uk/europepmc/webservices/rest"
_TIMEOUT_SECONDS = 60
_RETRY = Retry(total=3, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)


def europe_pmc_source(id: str) -> Source:
    """Return the paper as a source. Nothing is fetched until it is read."""
    return Source(f"{id}.xml", id, lambda: io.BytesIO(_fetch(id)))


def _fetch(id: str) -> bytes:
    base = os.environ.get("KBNER_EUROPEPMC_URL", EUROPE_PMC).rstrip("/")
    data = bytearray()
    try:
        with requests.Session() as session:
            session.mount(base, HTTPAdapter(max_retries=_RETRY))
            session.headers["User-Agent"] = f"kbner/{__version__}"
            reply = session.get(f"{base}/{id}/fullTextXML", stream=True, timeout=_TIMEOUT_SECONDS)
            if reply.status_code == 404:
                raise KbnerError(
                    f"Europe PMC has no open-access full text for {id}. Check the id, or give the paper's PDF."
                )
            reply.raise_for_status()
            for chunk in reply.iter_content(1 << 16):
                data += chunk
                if len(data) > MAX_TEXT_BYTES:
                    raise KbnerError(f"{id} is over the limit of {MAX_TEXT_BYTES // 10**6} MB. Download it yourself.")
    except requests.RequestException as error:
        raise KbnerError(
            f"Could not fetch {id} from Europe PMC ({first_line(error)[:200]}). Check the network, and try again."
        ) from None
    # A proxy's error page may come with status 200, and be well-formed enough to be mined.
    if b"<article-meta" not in data:
        raise KbnerError(f"Europe PMC's reply for {id} is not an article. Check the network, and try again.")
    return bytes(data)
