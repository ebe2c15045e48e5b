"""The studio's routes: a thin layer over `Recognizer` and the trainer."""

import asyncio
import json
import socket
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import av
import numpy as np
from aiohttp import WSMsgType, web
from noto_cjk_sans_jp_regular import FONT_PATH

from pose import InputError
from pose.layouts import MEDIAPIPE_33
from pose.sequence import SEEN
from stgcn_app.recognition.recognizer import Recognizer
from stgcn_app.recognition.session import LivePerson, Update
from stgcn_app.ui.console import say
from stgcn_app.ui.process import tune_for_video
from stgcn_app.ui.studio.takes import StudioFolder, Take
from stgcn_app.ui.studio.teaching import Training

MAX_UPLOAD_MB = 1000

_PAGE = Path(__file__).parent / "page"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_MAX_FRAME_PIXELS = 1920 * 1920

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Serve this page alone. Any port will do in Host, since a tunnel changes it."""
    host = request.headers.get("Host", "")
    try:
        local = urlsplit(f"//{host}").hostname in ("localhost", "127.0.0.1", "::1")
    except ValueError:
        local = False
    foreign = (
        request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and request.path != "/"
    )
    if not local or foreign or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise web.HTTPForbidden(text="The studio answers only its own page on this machine.")
    try:
        response = await handler(request)
    except InputError as error:
        response = web.json_response({"error": str(error)}, status=400)
    if not response.prepared:
        response.headers.update(_HEADERS)
    return response


class Studio:
    def __init__(self, folder: Path, model: str | None) -> None:
        self.folder, self.training = StudioFolder(folder), Training()
        self.models = {"base": Recognizer.load(model)}
        self.models["base"].extractor  # noqa: B018  # a failed download shows now, not in the page
        self._load_taught()
        self._job: asyncio.Task[None] | None = None

    def application(self) -> web.Application:
        application = web.Application(middlewares=[_guard])
        application.add_routes(
            [
                web.get("/api/state", self.state),
                web.get("/api/live", self.live),
                web.post("/api/classify", self.classify),
                web.delete("/api/take", self.remove_take),
                web.post("/api/train", self.train),
                web.get("/api/model", self.download),
                web.get("/api/font", self.font),
                web.get("/{name:[a-z.]*}", self.page),
            ]
        )
        return application

    async def page(self, request: web.Request) -> web.Response:
        file = _PAGE / (request.match_info["name"] or "index.html")
        if file.suffix not in _TYPES or not file.is_file():
            raise web.HTTPNotFound
        return web.Response(
            body=file.read_bytes(), content_type=_TYPES[file.suffix], charset="utf-8"
        )

    async def font(self, request: web.Request) -> web.FileResponse:
        """For a browser that has none with Chinese, Japanese or Korean."""
        return web.FileResponse(str(FONT_PATH))

    async def state(self, request: web.Request) -> web.Response:
        return web.json_response(
            {
                "takes": list(self.folder.listing().items()),
                "training": asdict(self.training),
                "models": {name: model.spec.classes for name, model in self.models.items()},
                "bones": MEDIAPIPE_33.bones,
                "folder": str(self.folder.takes),
                "max_upload_mb": MAX_UPLOAD_MB,
            }
        )

    async def live(self, request: web.Request) -> web.WebSocketResponse:
        """Answers each JPEG with who is in it. A text message starts a take."""
        session = await asyncio.to_thread(self._model(request).session)
        connection = web.WebSocketResponse(max_msg_size=4 << 20, compress=False)
        await connection.prepare(request)
        take, start = None, time.perf_counter()
        async for message in connection:
            try:
                if message.type is WSMsgType.TEXT:
                    order = json.loads(message.data)
                    take = Take(
                        self.folder.folder_for(order["action"]).name, float(order["seconds"])
                    )
                elif message.type is WSMsgType.BINARY:
                    image, moment = _decode(message.data), time.perf_counter() - start
                    update = await asyncio.to_thread(session.push, image, moment)
                    await connection.send_json({"people": _people(update)})
                    if take and (recording := take.add(update)):
                        if not recording.tracks:
                            raise InputError("Nobody was in view, so the take was not saved.")
                        self.folder.add(take.action, recording)
                        take = None
                        await connection.send_json({"saved": True})
            except (InputError, ValueError, LookupError, TypeError, AttributeError) as error:
                take = None
                await connection.send_json({"error": str(error)})
            except ConnectionError:
                break
        return connection

    async def classify(self, request: web.Request) -> web.Response:
        """The body is a video. It is on disk only while it is read."""
        recognizer, limit = self._model(request), MAX_UPLOAD_MB * 10**6
        refusal = web.json_response({"error": f"The limit is {MAX_UPLOAD_MB} MB."}, status=413)
        if (request.content_length or 0) > limit:
            return refusal
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "video")).open("wb") as file:
                async for chunk in request.content.iter_any():
                    if file.tell() + len(chunk) > limit:
                        return refusal
                    file.write(chunk)
            try:
                result = await asyncio.to_thread(recognizer.classify, path)
            except InputError as error:
                raise InputError(str(error).removeprefix(f"{path}: ")) from error
        return web.json_response(
            json.loads(result.to_json()) | {"source": request.query.get("name", "")}
        )

    async def remove_take(self, request: web.Request) -> web.Response:
        self.folder.remove(request.query.get("action", ""), request.query.get("take", ""))
        return await self.state(request)

    async def train(self, request: web.Request) -> web.Response:
        if len(self.folder.listing()) < 2:
            raise InputError("Record at least two actions first.")
        if not self.training.running:
            self.training.running = True
            self._job = asyncio.create_task(self._train())
        return await self.state(request)

    async def download(self, request: web.Request) -> web.FileResponse:
        if not (path := self.folder.newest_model()):
            raise InputError("No model has been trained yet.")
        return web.FileResponse(
            path, headers={"Content-Disposition": f'attachment; filename="{path.name}"'}
        )

    async def _train(self) -> None:
        try:
            if await self.training.run(self.folder.takes, self.folder.new_run()):
                self._load_taught()
        finally:
            self.training.running = False

    def _load_taught(self) -> None:
        if path := self.folder.newest_model():
            self.models["taught"] = Recognizer.load(path)

    def _model(self, request: web.Request) -> Recognizer:
        if not (model := self.models.get(request.query.get("model", "base"))):
            raise InputError("There is no such model.")
        return model


def _decode(jpeg: bytes) -> Any:
    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = {"max_pixels": str(_MAX_FRAME_PIXELS)}
    try:
        return np.ascontiguousarray(decoder.decode(av.Packet(jpeg))[0].to_ndarray(format="rgb24"))
    except (av.FFmpegError, IndexError) as error:
        raise InputError("A frame was not a JPEG of at most 1920x1920 pixels.") from error


def _people(update: Update) -> list[dict[str, Any]]:
    """With x and y of each joint, or null where it is not seen."""

    def points(person: LivePerson) -> list[list[float] | None]:
        rows = person.joints.astype(float).round(2).tolist()
        return [[x, y] if confidence >= SEEN else None for x, y, confidence in rows]

    return [vars(person) | {"joints": points(person)} for person in update.people]


def serve(folder: Path, model: str | None, port: int) -> None:
    tune_for_video()
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"port {port} cannot be used ({error.strerror}); name another with --port"
        ) from error
    studio = Studio(folder, model)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    say(f"Open that address in a browser. Takes are kept in {studio.folder.takes}. Ctrl-C stops.")
    web.run_app(studio.application(), sock=listener, print=None, shutdown_timeout=1)
