import bz2
import json
import os
import random
import shutil
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from rattler.package_streaming import extract

from benchmarks.harvest_server import WEB_PAGE, Response, as_json, conda_archive, info_folder, tar, zstd
from kbner.kb.http import Client, SourceError
from kbner.kb.sources.conda_archive import fetch_executables
from kbner.kb.sources.packages import is_command, package_kinds, tool_name
from tests.kb.mock_registries import QUICK, binaries, cut_short, entries

NOISE = random.Random(0).randbytes(600_000)
INFO = info_folder(["bin/weave", "bin/.weave-post-link.sh", "bin/sub/inner", "lib/libweave.so", "share/bin/other"])


def harvest(registries, **options):
    return registries.harvest("bioconda", **options)["bioconda"]


@pytest.fixture
def executables(registries):
    def fetch(file_name, content, **limits):
        registries.files[f"/{file_name}"] = content
        with closing(Client(replace(QUICK, **limits))) as client:
            return fetch_executables(client, f"{registries.base}/{file_name}")

    return fetch


@pytest.mark.parametrize(
    ("package", "homepage", "name"),
    [
        ("bioconductor-limma", "", "limma"),
        ("bioconductor-weaveseq2", "https://example.org/bioc/html/WeaveSeq2.html", "WeaveSeq2"),
        ("r-weave", "https://example.org/package=WEAVE", "WEAVE"),
        ("perl-bio-weave", "https://cpan.example.org/pod/Bio-Weave", "Bio::Weave"),
        ("python-weave", "", "weave"),
        ("ucsc-liftweave", "", "liftweave"),
        ("rweave", "https://example.org/RWeave", "rweave"),
    ],
)
def test_names_lose_their_packaging(package, homepage, name):
    assert tool_name(package, homepage) == name


@pytest.mark.parametrize(
    ("package", "summary", "kinds"),
    [
        ("r-weave", "A pipeline", ("library",)),
        ("weave", "A Python library for reads", ("library",)),
        ("weave", "Estimates library complexity", ("command-line tool",)),
        ("weave", "A Nextflow pipeline for reads", ("command-line tool", "workflow")),
        ("weave", "A filter for any pipeline", ("command-line tool",)),
        ("weave", "A workflow management system", ("command-line tool",)),
    ],
)
def test_kinds(package, summary, kinds):
    assert package_kinds(package, summary) == kinds


@pytest.mark.parametrize("ranges", ["honour", "ignore", "refuse-long"])
@pytest.mark.parametrize("info_first", [False, True])
@pytest.mark.parametrize("payload", [b"", NOISE], ids=["small", "large"])
def test_conda_archives_in_any_order_from_any_server(registries, executables, ranges, info_first, payload):
    registries.ranges = ranges
    assert executables("a.conda", conda_archive(INFO, payload, info_first=info_first)) == ["weave"]
    assert len(registries.requests) <= 2
    if payload and ranges == "honour":
        assert registries.bytes_sent < 0.6 * len(payload)


def test_an_info_member_of_any_size_is_read_across_ranges(executables):
    for size in (60_000, 65_000, 66_000, 330_000, 600_000):
        assert executables("a.conda", conda_archive([("info/test/data", NOISE[:size]), *INFO], NOISE)) == ["weave"]


def test_noarch_python_has_scripts_and_entry_points(executables):
    paths, link = info_folder(["python-scripts/spin.py", "site-packages/w.py"], ["weave = w:main", "knot=w:knot"])
    expected = ["knot", "spin.py", "weave"]
    assert executables("a.conda", conda_archive([paths, link])) == expected
    assert executables("a.tar.bz2", bz2.compress(tar([paths, ("site-packages/w.py", b""), link]))) == expected


def test_old_archives_with_info_last_or_only_a_file_list(executables):
    assert executables("a.tar.bz2", bz2.compress(tar([("lib/data", NOISE[:9000]), *INFO]))) == ["weave"]
    assert executables("a.tar.bz2", bz2.compress(tar([("./info/files", b"bin/old\nlib/x\n")]))) == ["old"]


def test_an_old_archive_is_left_once_its_info_is_read(executables):
    whole = bz2.compress(tar([*INFO, ("lib/data", NOISE)]), 1)
    assert executables("a.tar.bz2", whole[: len(whole) // 2]) == ["weave"]


def test_archives_that_unpack_to_too_much_are_refused(executables):
    with pytest.raises(SourceError, match="larger than the limit"):
        executables("a.tar.bz2", bz2.compress(tar([("lib/zeros", bytes(2_000_000)), *INFO])), archive_size=1_000_000)
    with pytest.raises(SourceError, match="larger than the limit"):
        executables("a.conda", conda_archive([("info/paths.json", bytes(2_000_000))]), reply_size=1_000_000)


def test_real_archives_agree_with_unpacking_them_whole(executables, tmp_path):
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    caches = json.loads(subprocess.check_output(["micromamba", "info", "--json"]))["package cache"]
    found = [path for cache in caches for ending in ("conda", "tar.bz2") for path in Path(cache).rglob(f"*.{ending}")]
    if not found:
        pytest.skip("micromamba has no archives in its cache")
    for archive in sorted(found, key=os.path.getsize)[:25]:
        folder = tmp_path / archive.name
        (extract if archive.suffix == ".conda" else shutil.unpack_archive)(archive, folder)
        files = [path for pattern in ("bin/*", "python-scripts/*") for path in folder.glob(pattern)]
        expected = {path.name for path in files if not path.is_dir()}
        if (link := folder / "info/link.json").exists():
            scripts = json.loads(link.read_text()).get("noarch", {}).get("entry_points", [])
            expected |= {script.split("=")[0].strip() for script in scripts}
        assert executables(archive.name, archive.read_bytes()) == sorted(filter(is_command, expected)), archive.name


def test_the_newest_build_is_read(registries):
    registries.publish("weave", ["nine"], version="1.9")
    registries.publish("weave", ["ten-old-format"], version="1.10", old=True)
    registries.publish("weave", ["ten"], version="1.10", subdir="noarch")
    registries.publish("weave", ["candidate"], version="1.10rc1")
    registries.publish("weave", ["withdrawn"], version="2")
    registries.indexes["linux-64"]["removed"] = ["weave-2-0.conda"]
    registries.reindex()
    harvest(registries)
    assert binaries("bioconda") == {"weave": ["ten"]}


def test_a_compressed_index_with_the_newer_layout(registries):
    registries.files["/elsewhere/weave-1.0-0.conda"] = registries.files.pop(registries.publish("weave", ["weave"]))
    records = {"weave-1.0-0": {"name": "weave", "version": "1.0"}}
    index = {"info": {"base_url": f"{registries.base}/elsewhere"}, "v3": {"conda": records}}
    registries.files["/bioconda/linux-64/repodata.json.zst"] = zstd.compress(json.dumps(index).encode())
    assert harvest(registries).status == "ok"
    assert binaries("bioconda") == {"weave": ["weave"]}


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("fault", [Response(b"", 404), Response(WEB_PAGE), cut_short])
def test_only_the_archive_that_failed_is_asked_for_again(registries, fault, old):
    registries.publish("knot", ["knot"])
    path = registries.publish("weave", ["weave"], old=old)
    registries.fail(path, fault)
    for _ in range(2):
        run = harvest(registries)
        assert run.status == "partial" and "weave-1.0" in run.error
    assert binaries("bioconda") == {"knot": ["knot"]}
    registries.mend()
    registries.requests.clear()
    assert harvest(registries, full=True).status == "ok"
    assert [request.path for request in registries.requests if "-1.0-" in request.path] == [path]
    assert binaries("bioconda") == {"knot": ["knot"], "weave": ["weave"]}


@pytest.mark.parametrize("old", [False, True])
def test_a_damaged_upload_fails_one_harvest_and_keeps_the_old_binaries(registries, old):
    registries.publish("knot", ["knot"])
    registries.publish("weave", ["weave"])
    harvest(registries)
    registries.publish("weave", version="2", archive=b"not an archive", old=old)
    assert "damaged" in harvest(registries).error
    assert harvest(registries).status == "ok"
    assert binaries("bioconda")["weave"] == ["weave"]


def test_an_emptied_index_is_reported_and_costs_no_downloads_later(harvested):
    before = binaries("bioconda")
    harvested.fail("/bioconda/linux-64/repodata.json", as_json({"packages": {}}))
    assert "shrunk" in harvest(harvested).error
    harvested.mend()
    assert harvest(harvested).status == "ok"
    assert binaries("bioconda") == before
    assert not any("-1.0-" in request.path for request in harvested.requests)


def test_an_outage_of_the_archives_is_given_up_early_and_connections_are_few(registries):
    for number in range(150):
        registries.publish(f"package{number}", ["command"])
    registries.latency = 0.005
    registries.intercept = lambda request: Response(b"", 503) if request.path.endswith(".conda") else None
    run = harvest(registries, limits={"retries": 0})
    assert "in a row" in run.error and run.requests < 120
    assert len(entries("bioconda")) == 150
    assert 1 < registries.most_at_once <= 8
