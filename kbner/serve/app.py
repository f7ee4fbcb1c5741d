"""The routes."""

import asyncio
import io
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kbner import __version__
from kbner.corpus.inputs import read_bytes
from kbner.corpus.jsonl import to_line, to_record
from kbner.defaults import DEFAULT_THRESHOLD
from kbner.document import Document
from kbner.errors import KbnerError
from kbner.pipeline.model import Model
from kbner.pipeline.outputs import places_in
from kbner.report.conda import environment_file
from kbner.report.csv_table import CsvWriter
from kbner.report.pages import render
from kbner.report.papers_page import paper_html, script_and_policy
from kbner.report.roles import Roles, load_roles
from kbner.report.workflow import workflow_card
from kbner.serve.guards import limited_body, require_own_site

T = TypeVar("T")

MAX_REQUEST_BYTES = 50_000_000
# About twenty long papers, and a minute or so of a small model's time, for which everyone else waits.
MAX_CHARACTERS = 2_000_000
MAX_DOCUMENTS = 1_000


class TextRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str
    id: str = Field("text", min_length=1, max_length=500)
    title: str = Field("", max_length=5_000)
    threshold: float | None = Field(None, gt=0, le=1)


class FileRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1, max_length=500, description="The file's name, whose ending tells its format.")
    sections: Literal["methods"] | None = None
    threshold: float | None = Field(None, gt=0, le=1)


class ViewRequest(FileRequest):
    first: int = Field(0, ge=0, description="How many papers the page shows already.")


def create_app(
    model: Model, *, roles: Roles | None = None, threshold: float = DEFAULT_THRESHOLD, host_names: Collection[str] = ()
) -> FastAPI:
    """Return the service as an ASGI application. `host_names` are those it answers to, besides localhost."""
    names = {name.lower() for name in host_names}
    card_roles = roles or load_roles()

    async def guard(request: Request) -> None:
        require_own_site(request, names)

    # FastAPI's own documentation pages load their scripts from outside, and its schema route would skip the guard.
    app = FastAPI(title="kbner", version=__version__, dependencies=[Depends(guard)], openapi_url=None)
    app.add_exception_handler(KbnerError, lambda _request, error: JSONResponse({"detail": str(error)}, 422))
    app.add_exception_handler(ValidationError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    # Neither the tokenizer nor the PDF library may be used by two threads at once.
    worker = ThreadPoolExecutor(1)

    async def in_turn(work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(worker.submit(work))

    def extract(documents: Sequence[Document], wanted: float | None) -> list[Document]:
        if len(documents) > MAX_DOCUMENTS or sum(len(document.text) for document in documents) > MAX_CHARACTERS:
            limits = f"{MAX_CHARACTERS:,} characters in {MAX_DOCUMENTS:,} documents"
            raise HTTPException(413, f"That is over the limit of {limits}. Use `kbner extract`.")
        return list(model.extract_many(documents, threshold=wanted or threshold))

    async def extract_upload(request: Request, given: FileRequest) -> list[Document]:
        data = await limited_body(request, MAX_REQUEST_BYTES)
        return await in_turn(lambda: extract(read_bytes(given.name, data, given.sections), given.threshold))

    script, policy = script_and_policy("serve.js")
    headers = {"Content-Security-Policy": f"{policy}; connect-src 'self'; frame-ancestors 'none'"}

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(render("serve.html", labels=model.labels, script=script), headers=headers)

    @app.get("/openapi.json", include_in_schema=False)
    async def schema() -> dict[str, Any]:
        return app.openapi()

    @app.get("/model")
    async def describe() -> dict[str, Any]:
        """The model's labels, which of them link, and the fingerprint of its knowledge base."""
        knowledge = model.snapshot and model.snapshot.fingerprint
        return {"labels": model.labels, "linked_labels": list(model.link_kinds), "knowledge_base": knowledge}

    @app.post("/extract", openapi_extra=_body("application/json", TextRequest.model_json_schema()))
    async def extract_text(request: Request) -> dict[str, Any]:
        """The record of one text, as `kbner extract` writes it."""
        given = TextRequest.model_validate_json(await limited_body(request, MAX_REQUEST_BYTES))
        document = Document(given.id, given.text, title=given.title)
        return to_record((await in_turn(lambda: extract([document], given.threshold)))[0])

    @app.post("/extract-file", openapi_extra=_body("application/octet-stream", {"type": "string", "format": "binary"}))
    async def extract_file(request: Request, given: Annotated[FileRequest, Query()]) -> dict[str, Any]:
        """The records of the documents in a file, which is the body of the request."""
        return {"documents": [to_record(document) for document in await extract_upload(request, given)]}

    @app.post("/view", include_in_schema=False)
    async def view(request: Request, given: Annotated[ViewRequest, Query()]) -> dict[str, Any]:
        numbered = enumerate(await extract_upload(request, given), given.first)
        return {"papers": await in_turn(lambda: [_view(each, number, card_roles) for number, each in numbered])}

    return app


def _view(document: Document, number: int, roles: Roles) -> dict[str, Any]:
    """Return what the page shows of one paper, and the files that it offers."""
    card = workflow_card(document, roles)
    table = io.StringIO()
    CsvWriter(table, roles).write(card, places_in(document))
    files = {
        f"{document.id}.jsonl": to_line(document),
        f"{document.id}.csv": f"\ufeff{table.getvalue()}",
        "environment.yml": environment_file(card),
    }
    return {"title": document.title or document.id, "html": paper_html(card, number, roles), "files": files}


def _body(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


def _explain(_request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, ValidationError | RequestValidationError)
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"])) or "The body"
    return JSONResponse({"detail": f"{where:.100}: {first['msg']}. See /openapi.json."}, 422)
