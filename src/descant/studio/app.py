"""The server's addresses. Each turns a request into a call, and its result into JSON or sound."""

import mimetypes
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from descant import files
from descant.corpus.executor import caught_warnings
from descant.errors import DescantError
from descant.files import StrPath
from descant.jobs.mixer import calibrated_by, stretch_stems
from descant.score import Score, Track
from descant.score.document import from_document
from descant.studio import actions, edits, forms, library, projects, unfinished
from descant.studio.bodies import Song, Text, Whole, json_response
from descant.studio.folder import Folder
from descant.studio.guard import Guard
from descant.studio.tasks import Tasks
from descant.studio.wording import for_page

PAGE = Path(__file__).with_name("page")


class Studio:
    """What the requests share."""

    def __init__(self, root: StrPath) -> None:
        self.folder = Folder(root)
        self.projects = projects.Projects(self.folder)
        self.tasks = Tasks(self.folder)


async def _studio(request: Request) -> Any:
    return request.app.state.studio


async def _upload(request: Request) -> bytes:
    return await request.body()


Shared = Annotated[Studio, Depends(_studio)]
Upload = Annotated[bytes, Depends(_upload)]
Rows = Annotated[list[Any] | None, Body()]
api = APIRouter(prefix="/api")


def _opened(call: Callable[[], dict[str, Any]]) -> Response:
    with caught_warnings() as warned:
        result = call()
    return json_response(result | {"warnings": list(map(for_page, warned))})


@api.get("/catalog")
def catalog(studio: Shared) -> Response:
    return json_response(
        forms.catalog() | {"folder": str(studio.folder.root), "id": studio.folder.id}
    )


@api.get("/ping")
def ping() -> Response:
    return json_response({})


@api.get("/library")
def contents(studio: Shared) -> Response:
    return json_response(library.contents(studio.folder) | {"unfinished": studio.tasks.stopped()})


@api.post("/open")
def open_file(
    studio: Shared, name: Annotated[str, Body()], piece: Annotated[int | None, Body()] = None
) -> Response:
    if name.lower().endswith(projects.SUFFIX):
        return json_response(studio.projects.open(name))
    data = files.read_bytes(studio.folder.existing(name))
    return _opened(lambda: library.opened(data, name, piece))


@api.post("/read")
def read_dropped(data: Upload, name: str, piece: int | None = None) -> Response:
    return _opened(lambda: library.opened(data, name, piece))


@api.post("/upload")
def keep_dropped(studio: Shared, data: Upload, name: str, batch: str = "") -> Response:
    return json_response({"name": library.take_in(studio.folder, data, name, batch)})


@api.get("/file")
def download(studio: Shared, name: str) -> Response:
    path = studio.folder.existing(name)
    if path.parent != studio.folder.path(library.EXPORTS) and path.name != library.REPORT:
        raise DescantError(f"{name} is neither an export nor a map of songs.")
    return FileResponse(path, filename=path.name)


@api.post("/save")
def save(
    studio: Shared,
    song: Song,
    mixer: Annotated[list[Any], Body()],
    name: Annotated[str, Body()] = "",
    project: Text = None,
    revision: Text = None,
) -> Response:
    return json_response(studio.projects.save(song, mixer, name, project, revision))


@api.post("/rename")
def rename(
    studio: Shared, project: Annotated[str, Body()], name: Annotated[str, Body()]
) -> Response:
    return json_response(studio.projects.rename(project, name))


@api.post("/discard")
def discard(studio: Shared, project: Annotated[str, Body(embed=True)]) -> Response:
    return json_response(studio.projects.discard(project))


@api.post("/restore")
def restore(studio: Shared, project: Annotated[str, Body(embed=True)]) -> Response:
    return json_response(studio.projects.restore(project))


@api.post("/sound")
def sound(song: Song, start: Whole, end: Whole, typical: Rows = None) -> Response:
    """Each track's stretch: a count of frames, then its left and right channel, 32 bits each.

    The song need only have the notes of the stretch, if `typical` has a sample of each track's.
    """
    score = projects.editable(from_document(song))
    if typical:
        samples = from_document({"tracks": [{"notes": notes} for notes in typical]}).tracks
        score = calibrated_by(score, samples)
    parts = []
    for stem in stretch_stems(score, start, end):
        parts += [np.array(len(stem), "<u4").tobytes(), stem.T.astype("<f4").tobytes()]
    return Response(b"".join(parts), media_type="application/octet-stream")


@api.post("/tasks")
def start(studio: Shared, order: actions.Order) -> Response:
    return json_response(studio.tasks.start(vars(order)).status())


@api.get("/tasks")
def long_tasks(studio: Shared) -> Response:
    return json_response(studio.tasks.long())


@api.get("/tasks/{name}")
def status(studio: Shared, name: str, wait: Annotated[float, Query(ge=0, le=5)] = 0) -> Response:
    return json_response(studio.tasks.get(name).status(wait))


@api.post("/tasks/{name}/cancel")
def cancel(studio: Shared, name: str) -> Response:
    studio.tasks.cancel(task := studio.tasks.get(name))
    return json_response({"state": task.status()["state"]})


@api.post("/tasks/{name}/resume")
def resume(studio: Shared, name: str) -> Response:
    return json_response(
        studio.tasks.start(unfinished.order_of(studio.folder, name), name).status()
    )


@api.post("/tasks/{name}/discard")
def give_up(studio: Shared, name: str) -> Response:
    studio.tasks.discard(name)
    return json_response({})


def _refused(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return json_response({"error": f"{first['loc'][-1]}: {first['msg']}."}, 400)
    status = 409 if isinstance(error, projects.ConflictError) else 400
    return json_response({"error": for_page(str(error))}, status)


def create_app(root: StrPath, token: str) -> FastAPI:
    """The studio for the folder `root`, which answers those who know `token`."""
    studio = Studio(root)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        studio.tasks.warm()
        note = Score((Track.of([(0, 1, 60, 80)]),), calibrated=True)
        stretch_stems(note, 0, 1)  # loads the synthesizer, and both soundfonts of a calibration
        yield
        studio.tasks.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.studio = studio
    app.add_middleware(Guard, token=token, folder_id=studio.folder.id)
    app.add_exception_handler(DescantError, _refused)
    app.add_exception_handler(RequestValidationError, _refused)
    app.include_router(api)
    app.include_router(edits.api)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app
