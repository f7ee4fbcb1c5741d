"""Bioconda: names from the channel's summary file, binaries from each package's own archive."""

import io
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from functools import cache, partial
from typing import Any
from urllib.parse import quote, urljoin

from rattler import Channel, Version
from rattler.exceptions import InvalidVersionError

from kbner.kb.entry import Entry, Name
from kbner.kb.http import BadReply, Reply, SourceError, TooLarge, parse_json
from kbner.kb.sources.base import UNCHANGED, Listing, Source, Visit
from kbner.kb.sources.conda_archive import DamagedArchive, decompress_zstd, fetch_executables
from kbner.kb.sources.fields import not_empty, required, split_identifiers, text, texts
from kbner.kb.sources.packages import package_kinds, tool_name
from kbner.progress import log, track

SUBDIRS = ("linux-64", "noarch")
FAILURES_IN_A_ROW = 16  # more than this is an outage, and thousands more requests would not help

# What is remembered of a package's newest build: version, is a .conda, build number, timestamp, address.
_Build = list[Any]


def fetch_entries(visit: Visit) -> Listing:
    entries = visit.get_if_changed(f"{visit.urls['bioconda']}/channeldata.json", _read_channel)
    return UNCHANGED if entries is None else Listing(entries)


def fetch_binaries(visit: Visit, packages: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    newest: dict[str, _Build] = {}
    for subdir in SUBDIRS:
        for package, (*rank, location) in _fetch_index(visit, subdir).items():
            if package in packages:
                _keep_newer(newest, package, [*rank, urljoin(f"{visit.urls['bioconda']}/{subdir}/", location)])
    if not newest:
        raise SourceError("the package indexes list none of the channel's packages")
    if absent := len(packages) - len(newest):
        log.info("bioconda: %s packages have no %s build to read binaries from", f"{absent:,}", " or ".join(SUBDIRS))

    unread: dict[str, str] = {}
    for package, build in sorted(newest.items()):
        if "executables" in (known := visit.downloads.get(_file_name(build[-1]), {})):
            yield package, known["executables"]
        else:
            unread[package] = build[-1]
    yield from _fetch_archives(visit, unread)
    for file_name, known in list(visit.downloads.items()):
        if (current := newest.get(known["package"])) and _file_name(current[-1]) != file_name:
            del visit.downloads[file_name]


def _fetch_archives(visit: Visit, urls: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
    failures: list[SourceError] = []
    in_a_row = 0
    pool = ThreadPoolExecutor(visit.client.limits.connections)
    try:
        jobs: dict[Future[list[str]], str] = {
            pool.submit(fetch_executables, visit.client, url): package for package, url in urls.items()
        }
        for job in track(as_completed(jobs), "Bioconda binaries", len(jobs)):
            file_name = _file_name(urls[jobs[job]])
            try:
                executables = job.result()
            except SourceError as error:
                if isinstance(error, DamagedArchive | TooLarge):
                    if file_name in visit.downloads:
                        # One broken upload must not fail every harvest until its package is rebuilt.
                        log.warning("bioconda: still no binaries from %s", error)
                        continue
                    visit.downloads[file_name] = {"package": jobs[job], "problem": str(error)}
                failures.append(error)
                if (in_a_row := in_a_row + 1) > FAILURES_IN_A_ROW:
                    raise SourceError(
                        f"stopped after {in_a_row} archives in a row failed; the last: {error}"
                    ) from error
            else:
                in_a_row = 0
                visit.downloads[file_name] = {"package": jobs[job], "executables": executables}
                yield jobs[job], executables
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if failures:
        raise SourceError(f"{len(failures):,} of {len(urls):,} archives could not be read; the first: {failures[0]}")


def _read_channel(reply: Reply) -> list[Entry]:
    return [_entry(package, record) for package, record in not_empty(required(reply.json(), "packages", dict)).items()]


def _entry(package: str, record: Any) -> Entry:
    dois, references = split_identifiers(texts(record, "identifiers"))
    summary, homepage = text(record, "summary", "description"), text(record, "home", "dev_url", "doc_url")
    return Entry(
        source="bioconda",
        id=package,
        names=(Name(tool_name(package, homepage)),) if isinstance(record, dict) else (),
        kinds=package_kinds(package, summary),
        description=summary,
        homepage=homepage,
        url=f"https://bioconda.github.io/recipes/{quote(package, errors='replace')}/README.html",
        dois=dois,
        cross_references=references,
    )


def _fetch_index(visit: Visit, subdir: str) -> dict[str, _Build]:
    url = f"{visit.urls['bioconda']}/{subdir}/repodata.json"
    try:
        return visit.get_remembered(f"{url}.zst", partial(_read_index, compressed=True), optional=True)
    except FileNotFoundError:
        return visit.get_remembered(url, partial(_read_index, compressed=False))


def _read_index(reply: Reply, *, compressed: bool) -> dict[str, _Build]:
    body = reply.body()
    document = parse_json(decompress_zstd(io.BytesIO(body), reply.limits.reply_size) if compressed else body)
    if not isinstance(document, dict) or not document.keys() & {"info", "packages", "packages.conda", "v3"}:
        raise BadReply("the reply has changed shape: it is not a package index")
    records = _table(document, "packages") | _table(document, "packages.conda")
    for extension in _table(document, "v3").keys() & {"conda", "tar.bz2"}:
        records |= {f"{stem}.{extension}": record for stem, record in _table(document["v3"], extension).items()}
    removed = set(texts(document, "removed"))
    folder = text(document.get("info"), "base_url")
    newest: dict[str, _Build] = {}
    for file_name, record in records.items():
        if (package := text(record, "name")) and file_name not in removed:
            numbers = [n if isinstance(n := record.get(key), int) else 0 for key in ("build_number", "timestamp")]
            location = f"{folder.rstrip('/') or '.'}/{quote(file_name, safe='+!', errors='replace')}"
            _keep_newer(newest, package, [text(record, "version"), file_name.endswith(".conda"), *numbers, location])
    if records and not newest:
        raise BadReply("the reply has changed shape: its records have no 'name'")
    return newest


def _table(document: dict[str, Any], key: str) -> dict[str, Any]:
    return required(document, key, dict) if document.get(key) else {}


def _keep_newer(newest: dict[str, _Build], package: str, build: _Build) -> None:
    best = newest.setdefault(package, build)
    if (_version(build[0]), build[1:]) > (_version(best[0]), best[1:]):
        newest[package] = build


@cache
def _version(version: str) -> Version:
    try:
        return Version(version)
    except InvalidVersionError:
        return Version("0")


def _file_name(url: str) -> str:
    return "/".join(url.split("/")[-2:])


source = Source("bioconda", {"bioconda": Channel("bioconda").base_url}, fetch_entries, fetch_binaries)
