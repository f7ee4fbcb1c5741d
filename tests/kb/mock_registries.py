"""Small invented registries, on the loopback server."""

import bz2
import gzip
from dataclasses import replace

from benchmarks import harvest_server as server
from kbner.kb.harvest import HarvestOptions, harvest
from kbner.kb.http import Limits
from kbner.kb.store import KnowledgeBase

QUICK = Limits(retries=1, first_pause=0.001, timeout=10)
TOOLS = "/biotools/api/tool/"
CHANNEL = "/bioconda/channeldata.json"
INDEX = "/biocontainers/data/search-index.json"
PACKAGES = "/bioweb/api/packages"


def tool(id, name=None, *, day=1, **fields):
    date = f"{2000 + day // 300}-{day // 25 % 12 + 1:02}-{day % 25 + 1:02}T10:00:00Z"
    record = {"biotoolsID": id, "name": name or id, "description": f"What {id} does.", "homepage": None}
    return record | {"additionDate": date, "lastUpdate": date, "toolType": [], "publication": []} | fields


def numbered_tools(count):
    return [tool(f"tool{number}", day=number) for number in range(count)]


class MockRegistries(server.Registries):
    def __init__(self):
        super().__init__()
        self.channel = {}
        self.indexes = {subdir: {"packages": {}, "packages.conda": {}} for subdir in ("linux-64", "noarch")}

    def publish(self, name, binaries=(), *, version="1.0", subdir="linux-64", old=False, archive=None, **fields):
        """Add a Bioconda package, and return the path of its archive."""
        file_name = f"{name}-{version}-0.{'tar.bz2' if old else 'conda'}"
        info = server.info_folder([f"bin/{binary}" for binary in binaries])
        packed = bz2.compress(server.tar(info)) if old else server.conda_archive(info)
        self.files[f"/bioconda/{subdir}/{file_name}"] = archive or packed
        self.indexes[subdir]["packages" if old else "packages.conda"][file_name] = {"name": name, "version": version}
        self.channel[name] = {"summary": f"The {name} package", "home": None} | fields
        self.reindex()
        return f"/bioconda/{subdir}/{file_name}"

    def reindex(self):
        self.put_json(CHANNEL, {"channeldata_version": 1, "packages": self.channel})
        for subdir, index in self.indexes.items():
            self.put_json(f"/bioconda/{subdir}/repodata.json", index)

    def containers(self, *records):
        self.put_json(
            INDEX, [{"name": r["id"], "description": "An image", "registries": ["conda"]} | r for r in records]
        )

    def images(self, images):
        listed = (
            (image, "1--0", {name: f"/usr/local/bin/{name}" for name in names}) for image, names in images.items()
        )
        self.files[server.SHPC] = server.shpc_tarball(listed)

    def fill(self):
        """A little of everything, in all four sources."""
        self.set_tools(
            [
                tool(
                    "limma",
                    toolType=["Library"],
                    homepage="http://bioconductor.org/packages/release/bioc/html/limma.html",
                ),
                tool("STAR", toolType=["Command-line tool"], description="Aligns spliced reads to a genome."),
                tool("umi-tools", "UMI-tools", homepage="https://example.org/umi-tools"),
                *numbered_tools(230),
            ]
        )
        self.publish("bioconductor-limma", home="https://bioconductor.org/packages/3.20/bioc/html/limma.html")
        self.publish("star", ["STAR", "STARlong"], identifiers=["biotools:STAR", "doi:10.1000/Star"])
        self.publish("umi_tools", ["umi_tools"], old=True, home="https://www.example.org/umi-tools/")
        self.publish("umitools", ["umitools"], subdir="noarch", home="https://example.org/another-lab")
        self.containers({"id": "star", "biotools": "star"}, {"id": "umitools"}, {"id": "abacus", "registries": []})
        self.files[server.DOCKERFILES] = server.dockerfiles_tarball({("abacus", "1"): "/usr/bin/bead,/usr/bin/rod"})
        self.images({"umitools": ["umitools", "umitools-count"]})
        self.put_json(PACKAGES, [{"name": "Phylo", "programs": ["prog@Phylo@1.0@drawtree"]}, {"name": "Weave"}])
        return self

    def harvest(self, *sources, db="kb.db", limits=None, urls=None, **options):
        """Harvest, and return the runs by source."""
        options = HarvestOptions(urls=self.urls | (urls or {}), limits=replace(QUICK, **limits or {}), **options)
        return {run.source: run for run in harvest(db, sources, options)}

    def url_options(self):
        return [f"--url={key}={url}" for key, url in self.urls.items()]

    def fail(self, path, response, *, page=None, times=None):
        """Answer a path with `response`, or with `response(the right one)`; always, or so many times."""
        left = [times]

        def intercept(request):
            if request.path != path or (page and request.query.get("page") != str(page)) or left[0] == 0:
                return None
            left[0] = left[0] and left[0] - 1
            return response(self.respond(request)) if callable(response) else response

        self.intercept = intercept

    def mend(self):
        self.intercept = lambda request: None


def cut_short(response):
    return replace(response, cut_after=len(response.body) // 2)


def gzipped(response):
    return replace(response, body=gzip.compress(response.body), headers=response.headers | {"Content-Encoding": "gzip"})


def entries(source=None, db="kb.db"):
    with KnowledgeBase(db) as kb:
        return {entry.id if source else (entry.source, entry.id): entry for entry in kb.entries(source)}


def binaries(source, db="kb.db"):
    return {id: list(found) for id, entry in entries(source, db).items() if (found := entry.names_of_type("binary"))}


def names(db="kb.db"):
    with KnowledgeBase(db) as kb:
        return kb.names()


def fingerprint(db="kb.db"):
    with KnowledgeBase(db) as kb:
        return kb.fingerprint()
