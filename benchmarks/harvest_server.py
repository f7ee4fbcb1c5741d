"""A loopback server that behaves as the registries are documented to, quirks included. Tests use it too."""

import gzip
import hashlib
import io
import json
import re
import sys
import tarfile
import threading
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

KEYS = ("biotools", "bioconda", "biocontainers", "dockerfiles", "shpc", "bioweb")
DOCKERFILES = "/dockerfiles/BioContainers/containers/tar.gz/HEAD"
SHPC = "/shpc/singularityhub/shpc-registry-cache/tar.gz/HEAD"
WEB_PAGE = b"<!DOCTYPE html><html><body>Back soon</body></html>"


@dataclass
class Request:
    path: str
    query: dict
    headers: dict


@dataclass
class Response:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_after: int | None = None  # hang up after this many bytes of the body


def as_json(value, status=200):
    return Response(json.dumps(value).encode(), status, {"Content-Type": "application/json"})


class Registries:
    """Serves `tools` as bio.tools, and `files` (bytes, or a function that makes them) as static files.

    `intercept(request)` may return a Response to send instead.
    """

    def __init__(self):
        self.tools = []
        self.files = {}
        self.intercept = lambda request: None
        self.latency = 0.0
        self.honours_per_page = True
        self.ranges = "honour"  # or "ignore", or "refuse-long"
        self.requests = []
        self.bytes_sent = 0
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._sorted = {}

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.registries = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self.base = f"http://127.0.0.1:{self._server.server_port}"
        self.urls = {key: f"{self.base}/{key}" for key in KEYS}
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def set_tools(self, tools):
        self.tools, self._sorted = list(tools), {}

    def put_json(self, path, value):
        self.files[path] = json.dumps(value).encode()

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            time.sleep(self.latency)
            return self.intercept(request) or self.respond(request)
        finally:
            with self._lock:
                self._at_once -= 1

    def respond(self, request):
        if request.path == "/biotools/api/tool/":
            return self._tool_page(request.query)
        if request.path not in self.files:
            return as_json({"detail": "Not found."}, 404)
        content = self.files[request.path]
        return self._static(content() if callable(content) else content, request.headers)

    def _tool_page(self, query):
        if query.get("format") != "json":
            return Response(WEB_PAGE)
        order = (query["sort"], query.get("ord") != "asc") if "sort" in query else ("lastUpdate", True)
        if order not in self._sorted:
            self._sorted[order] = sorted(self.tools, key=lambda tool: tool[order[0]].rstrip("Z"), reverse=order[1])
        size = min(int(query.get("per_page", 50)), 100) if self.honours_per_page else 50
        page, count = int(query.get("page", 1)), len(self.tools)
        if page * size > 50_000:
            return Response(WEB_PAGE, 500)
        if count and (page - 1) * size >= count:
            return as_json({"detail": "Invalid page. That page contains no results."}, 404)
        return as_json(
            {
                "count": count,
                "next": f"?page={page + 1}" if page * size < count else None,
                "previous": f"?page={page - 1}" if page > 1 else None,
                "list": self._sorted[order][(page - 1) * size : page * size],
            }
        )

    def _static(self, content, headers):
        tag = {"ETag": f'"{hashlib.md5(content).hexdigest()}"'}
        if headers.get("If-None-Match") == tag["ETag"]:
            return Response(b"", 304, tag)
        span = re.fullmatch(r"bytes=(\d*)-(\d+)", headers.get("Range", ""))
        if not span or self.ranges == "ignore":
            return Response(content, 200, tag)
        size = len(content)
        if not span[1] and int(span[2]) > size and self.ranges == "refuse-long":
            return Response(b"", 416)
        first, last = (
            (int(span[1]), min(int(span[2]), size - 1)) if span[1] else (max(size - int(span[2]), 0), size - 1)
        )
        return Response(content[first : last + 1], 206, tag | {"Content-Range": f"bytes {first}-{last}/{size}"})


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # harvests hang up early, and are killed
            super().handle()

    def do_GET(self):
        registries, address = self.server.registries, urlsplit(self.path)
        query = dict(parse_qsl(address.query, keep_blank_values=True))
        response = registries.answer(Request(unquote(address.path), query, dict(self.headers)))
        self.send_response(response.status)
        for name, value in ({"Content-Length": len(response.body)} | response.headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.close_connection = response.cut_after is not None
        body = memoryview(response.body)[: response.cut_after]
        for start in range(0, len(body), 2**16):
            registries.bytes_sent += self.wfile.write(body[start : start + 2**16])

    def log_message(self, *arguments):
        pass


def tar(members):
    """Pack (name, bytes) pairs."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in members:
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return packed.getvalue()


def info_folder(paths, entry_points=()):
    records = [{"_path": path, "path_type": "hardlink"} for path in paths]
    members = [("info/paths.json", json.dumps({"paths": records, "paths_version": 1}).encode())]
    if entry_points:
        link = {"noarch": {"type": "python", "entry_points": list(entry_points)}, "package_metadata_version": 1}
        members.append(("info/link.json", json.dumps(link).encode()))
    return members


def conda_archive(info, payload=b"", *, info_first=False):
    members = [("pkg-x.tar.zst", payload), ("info-x.tar.zst", zstd.compress(tar(info)))]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in [
            ("metadata.json", b'{"conda_pkg_format_version": 2}'),
            *members[:: -1 if info_first else 1],
        ]:
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def dockerfiles_tarball(labels):
    """Pack {(tool, version): the extra.binaries label} as the BioContainers repository holds them."""
    template = 'FROM biocontainers/biocontainers\nLABEL software="{}" \\\n    extra.binaries="{}"\n'
    files = (
        (f"containers-HEAD/{t}/{v}/Dockerfile", template.format(t, label).encode()) for (t, v), label in labels.items()
    )
    return gzip.compress(tar(files), 1, mtime=0)


def shpc_tarball(images):
    """Pack (image, tag, {executable: path}) as shpc's cache holds them."""
    files = (
        (f"shpc-registry-cache-HEAD/quay.io/biocontainers/{image[0]}/{image}:{tag}.json", json.dumps(paths).encode())
        for image, tag, paths in images
    )
    return gzip.compress(tar(files), 1, mtime=0)
