"""The real registry records under $KBNER_DATA/kb, served on loopback as the four services.

    with replay() as urls:
        harvest("kb.db", options=HarvestOptions(urls=urls))

The records are real; the envelopes, and the archives that hold the real command names, are built here.
`python benchmarks/replay.py OUT.db` harvests the replay into a knowledge base.
"""

import bz2
import json
import lzma
import os
import random
import re
import sys
import zlib
from collections import defaultdict
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that this also works as a script

from benchmarks import harvest_server as server

# Enough to push the start of a .conda out of the first range read, as in most real packages.
PAYLOAD = random.Random(0).randbytes(400_000)


@contextmanager
def replay(data=None):
    """Yield {key: base address} for `--url`."""
    with real_registries(data) as registries:
        yield registries.urls


def real_registries(data=None, *, one_in=1):
    """Return a server, not yet started, that holds every `one_in`-th record of each registry."""
    if not (data or os.environ.get("KBNER_DATA")):
        raise SystemExit("Set KBNER_DATA to the folder that holds kb/.")
    folder = Path(data or os.environ["KBNER_DATA"]) / "kb"
    atlas = [record["fetched_metadata"] for record in _records(folder, "rsec-atlas-2025-07")]
    labels = list(_records(folder, "biocontainers-labels-2026-07"))
    packages = dict(list(_packages(folder, atlas).items())[::one_in])

    registries = server.Registries()
    registries.set_tools(_tools(folder, atlas)[::one_in])
    _serve_bioconda(registries, folder, packages)
    registries.put_json("/biocontainers/data/search-index.json", _search_index(packages, atlas, labels[::one_in]))
    binaries = {(r["tool"], r["version_dir"]): r["labels"].get("extra.binaries", "") for r in labels}
    registries.files[server.DOCKERFILES] = server.dockerfiles_tarball({k: v for k, v in binaries.items() if v})
    images = ((r["image"], r["tag"], r["executables"]) for r in _records(folder, "biocontainers-executables-2026-08"))
    registries.files[server.SHPC] = cache(partial(server.shpc_tarball, images))
    registries.put_json("/bioweb/api/packages", _bioweb(folder)[::one_in])
    return registries


def _records(folder, name):
    with lzma.open(folder / f"{name}.jsonl.xz") as lines:
        yield from map(json.loads, lines)


def _tools(folder, atlas):
    """The 2021 dump, brought up to date by the 2025 atlas and the 2025 subset."""
    tools = {record["biotoolsID"].lower(): record for record in _records(folder, "biotools-2021-03")}
    for metadata in atlas:
        if summary := metadata.get("biotools"):
            tool = tools.setdefault(summary["id"].lower(), {"biotoolsID": summary["id"], "name": summary["id"]})
            newer = {
                "name": metadata.get("bioschemas", {}).get("name"),
                "description": summary["summary"],
                "homepage": summary["home"],
                "toolType": summary.get("tool_type"),
                "additionDate": summary["addition_date"],
                "lastUpdate": summary["last_update_date"],
            }
            tool.update({key: value for key, value in newer.items() if value})
    tools |= {record["biotoolsID"].lower(): record for record in _records(folder, "biotools-2025-subset")}
    return list(tools.values())


def _packages(folder, atlas):
    """Every Bioconda package of 2026, with what the atlas, its recipe and channeldata.json say of it."""
    with lzma.open(folder / "bioconda-names-2026-04.txt.xz", "rt") as lines:
        packages = {name: {} for name in lines.read().split()}
    for record in (
        *(metadata["bioconda"] for metadata in atlas if "bioconda" in metadata),
        *_records(folder, "bioconda-recipe-metadata-2026-01"),
        *_records(folder, "bioconda-channeldata-subset-2026-04"),
    ):
        if record["name"] in packages:
            packages[record["name"]].update({key: value for key, value in record.items() if value})
    return packages


def _serve_bioconda(registries, folder, packages):
    fields = ("summary", "description", "home", "dev_url", "doc_url", "license", "source_url", "subdirs", "identifiers")
    channel = {name: {key: package.get(key) for key in fields} for name, package in packages.items()}
    registries.put_json("/bioconda/channeldata.json", {"channeldata_version": 1, "packages": channel})

    executables = json.loads(lzma.decompress((folder / "biocontainers-executable-counts-2026-08.json.xz").read_bytes()))
    old = json.loads(lzma.decompress((folder / "bioconda-repodata-linux-64-2020-12.json.xz").read_bytes()))["packages"]
    indexes = {subdir: {"packages": {}, "packages.conda": {}} for subdir in ("linux-64", "noarch")}
    makers = {}
    for name, package in packages.items():
        # A third stay in the old format, which has to be streamed.
        is_old = zlib.crc32(name.encode()) % 3 == 0
        subdir, version = "noarch" if package.get("noarch") else "linux-64", str(package.get("version", "1"))
        file_name = f"{name}-{version}-0.{'tar.bz2' if is_old else 'conda'}"
        record = {"name": name, "version": version, "build": "0", "build_number": 0}
        indexes[subdir]["packages" if is_old else "packages.conda"][file_name] = record
        paths = [f"bin/{command}" for command in _tested_commands(name, package, executables, packages)]
        makers[name] = partial(_archive, paths, package.get("entry_points", ()))
        registries.files[f"/bioconda/{subdir}/{file_name}"] = partial(makers[name], file_name)
    for file_name, record in old.items():
        if record["name"] in packages:
            indexes["linux-64"]["packages"][file_name] = record
            registries.files[f"/bioconda/linux-64/{file_name}"] = partial(makers[record["name"]], file_name)
    for subdir, index in indexes.items():
        content = json.dumps({"info": {"subdir": subdir}, **index}).encode()
        registries.files[f"/bioconda/{subdir}/repodata.json.zst"] = server.zstd.compress(content)


def _tested_commands(name, package, executables, packages):
    """The commands that a recipe's tests call, if some real image has them and they are no other package's."""
    called = {
        found[1]
        for command in package.get("test_commands", ())
        for found in re.finditer(r"(?:^\(?|\bwhich |\bcommand -v |PREFIX\}?/bin/)([\w.+-]+)(?!\S*[/=])", str(command))
    }
    system = {"test", "which", "echo", "cd", "ls", "cat", "grep", "bash", "sh", "command", "export", "touch", "java"}
    return sorted(
        word
        for word in called - system
        if word.lower() == name or (word not in packages and 0 < executables.get(word, 0) < 1000)
    )


def _archive(paths, entry_points, file_name):
    info = server.info_folder(paths, entry_points)
    if file_name.endswith(".conda"):
        return server.conda_archive(info, PAYLOAD, info_first=len(file_name) % 2 == 0)
    return bz2.compress(server.tar([*info, ("lib/payload", PAYLOAD[:2000])]))


def _search_index(packages, atlas, labels):
    curated = {
        metadata["biocontainers"]["name"]: metadata["biocontainers"]
        for metadata in atlas
        if "biocontainers" in metadata
    }
    index = {}
    for record in labels:
        index[record["tool"]] = {
            "description": record["labels"].get("about.summary", ""),
            "registries": ["DockerHub"],
            "biotools": record["labels"].get("extra.identifiers.biotools"),
        }
    for name, package in packages.items():
        identifiers = package.get("identifiers") or curated.get(name, {}).get("identifiers") or ()
        first = dict(str(identifier).partition(":")[::2] for identifier in reversed(identifiers))
        index[name] = {
            "description": package.get("summary") or curated.get(name, {}).get("summary", ""),
            "registries": ["conda", "quay.io", "singularity"],
            "biotools": first.get("biotools"),
            "doi": first.get("doi"),
        }
    return [{"id": id, "name": id, **{k: v for k, v in tool.items() if v}} for id, tool in sorted(index.items())]


def _bioweb(folder):
    """Gensoft's packages of 2015. Of this shape only `name` and the form of the ids are known to be Bioweb's."""
    packages, programs = {}, defaultdict(list)
    for record in _records(folder, "bioweb-gensoft-2015-02"):
        if "collection" in record:
            package = record["collection"][0]
            programs[package].append(f"prog@{package}@{record.get('version', '')}@{record['name']}")
        else:
            packages[record["name"]] = {"description": record.get("description"), "home": record.get("homepage")}
    return [
        {"_id": f"pack@{name}", "name": name, **more, "programs": programs[name]} for name, more in packages.items()
    ]


if __name__ == "__main__":
    from kbner.cli import main

    with replay() as urls:
        main(["harvest", "--db", *sys.argv[1:], *(f"--url={key}={url}" for key, url in urls.items())])
