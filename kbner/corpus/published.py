"""Corpora that can be named instead of given: fetched once from Zenodo by DOI."""

import os
import shutil
import tarfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests
from filelock import FileLock

from kbner.errors import KbnerError, first_line
from kbner.files import cache_folder, files_under, new_folder
from kbner.progress import log, progress

ZENODO = "https://zenodo.org"
MAX_BYTES = 5 * 10**9
_TIMEOUT_SECONDS = 60
_MAX_ARCHIVE_DEPTH = 3
_BAD_ARCHIVE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError)


@dataclass(frozen=True, slots=True)
class PublishedCorpus:
    title: str
    doi: str
    licence: str


PUBLISHED = {
    "biotoflow": PublishedCorpus(
        "BioToFlow, by Sebe et al.", "10.5281/zenodo.14900544", "CC BY-NC-SA 2.0 (no commercial use)"
    ),
    "somesci": PublishedCorpus("SoMeSci, by Schindler et al. 2021", "10.5281/zenodo.4701763", "CC BY 4.0"),
}


def fetch(name: str) -> Path:
    """Return the folder of a published corpus, downloading and unpacking it the first time."""
    corpus = PUBLISHED[name]
    log.warning("%s, doi:%s. Licence: %s.", corpus.title, corpus.doi, corpus.licence)
    cache = cache_folder("corpora")
    cache.mkdir(parents=True, exist_ok=True)
    folder, downloads = cache / name, cache / f"{name}-downloads"
    with FileLock(cache / f"{name}.lock"):
        if not folder.is_dir():
            try:
                files = _download(corpus, downloads)
                with new_folder(folder) as scratch:
                    for file in files:
                        shutil.copyfile(file, scratch / file.name)
                    _unpack_all(scratch)
            except (requests.RequestException, ValueError, *_BAD_ARCHIVE) as error:
                raise KbnerError(
                    f"Could not fetch {name} ({first_line(error)[:200]}). "
                    f"Download it from https://doi.org/{corpus.doi}, unpack it and give that folder instead."
                ) from None
            shutil.rmtree(downloads)
    return folder


def _download(corpus: PublishedCorpus, folder: Path) -> list[Path]:
    base = os.environ.get("KBNER_ZENODO_URL", ZENODO).rstrip("/")
    reply = requests.get(f"{base}/api/records/{corpus.doi.rpartition('.')[2]}", timeout=_TIMEOUT_SECONDS)
    reply.raise_for_status()
    try:
        files = [
            (Path(f["key"]).name, f["links"]["self"], f["checksum"], int(f["size"])) for f in reply.json()["files"]
        ]
    except (KeyError, TypeError):
        files = []
    if not files:
        raise ValueError("the record lists no files")
    _check_size(sum(size for *_, size in files))
    pooch.get_logger().setLevel("WARNING")
    return [
        Path(pooch.retrieve(url, checksum, fname=name, path=folder, downloader=_Downloader(name, size)))
        for name, url, checksum, size in files
    ]


@dataclass(frozen=True, slots=True)
class _Downloader:
    """Shows progress in kbner's way, and stops at the size that the record declared."""

    name: str
    size: int

    def __call__(self, url: str, target: str, _pooch: object) -> None:
        reply = requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS)
        with reply, Path(target).open("wb") as file, progress(f"Downloading {self.name}", self.size) as advance:
            reply.raise_for_status()
            for chunk in reply.iter_content(1 << 16):
                advance(file.write(chunk))
                if file.tell() > self.size:
                    raise ValueError(f"{self.name} is larger than its record says")


def _unpack_all(folder: Path) -> None:
    unpacked = 0
    for _ in range(_MAX_ARCHIVE_DEPTH):
        for file in files_under(folder):
            # The inner name lets train.zip count as a split, and the outer keeps archives from running together.
            target = file.with_name(f"{file.name}-unpacked") / file.name.split(".")[0]
            if file.name.lower().endswith(".zip"):
                with zipfile.ZipFile(file) as zipped:
                    _check_size(unpacked := unpacked + sum(member.file_size for member in zipped.infolist()))
                    zipped.extractall(target)
            elif file.name.lower().endswith((".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")):
                with tarfile.open(file) as tarred:
                    for member in tarred:
                        _check_size(unpacked := unpacked + member.size)
                        tarred.extract(member, target, filter="data")
            else:
                continue
            file.unlink()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES // 10**9} GB")
