import http.client
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import av
import numpy as np
import pytest

from pose import InputError, Recording
from pose.cartoon.figure import film
from pose.cartoon.moves import perform
from stgcn_app.ui.studio.takes import StudioFolder
from tests.helpers import STGCN

CHROMIUM = shutil.which("chromium")
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


@contextmanager
def running(folder):
    with subprocess.Popen(
        [*STGCN, "studio", "--port", "0", "--folder", folder], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running(tmp_path_factory.mktemp("studio")) as url:
        yield urlsplit(url).netloc


@pytest.mark.parametrize(
    ("request_line", "headers", "status"),
    [
        ("GET /", {}, 200),
        ("GET /api/state", {"Host": "localhost:9000"}, 200),
        ("GET /api/live", UPGRADE, 101),
        ("GET /api/state", {"Host": "other.example"}, 403),
        ("POST /api/train", {"Origin": "http://other.example"}, 403),
        ("POST /api/train", {"Origin": "null"}, 403),
        ("GET /api/live", UPGRADE | {"Origin": "http://127.0.0.1:1"}, 403),
        ("GET /api/model", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("GET /..%2Fserver.py", {}, 404),
        ("DELETE /api/take?action=..&take=x", {}, 400),
        ("POST /api/classify", {"Content-Length": str(2 * 10**9)}, 413),
        ("POST /api/classify", {}, 400),
    ],
)
def test_only_its_own_page_is_served(address, request_line, headers, status):
    connection = http.client.HTTPConnection(address, timeout=30)
    connection.request(*request_line.split(), headers=headers)
    assert connection.getresponse().status == status
    connection.close()


@pytest.mark.parametrize(
    "name", ["", "..", "../x", "a\\b", "C:", ".hidden", "NUL", "x" * 61, "a\0"]
)
def test_names_never_become_other_paths(name, tmp_path):
    with pytest.raises(InputError):
        StudioFolder(tmp_path).folder_for(name)


@contextmanager
def browser_showing(action, url, folder):
    """A page whose camera shows the figure doing `action`."""
    from playwright.sync_api import sync_playwright

    with av.open(str(camera := folder / f"{action}.y4m"), "w") as file:
        stream = file.add_stream("rawvideo", 30, width=640, height=480, pix_fmt="yuv420p")
        for frame in film(perform(action, 5)):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "rgb24")))
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera}",
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=flags).new_page(
            viewport={"width": 1280, "height": 1180}
        )
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda r: r.url.startswith((url, "blob:", "data:")) or faults.append(r.url)
        )
        page.goto(url, wait_until="networkidle")
        page.click("#start")
        yield page
        page.screenshot(path=folder / f"{action}.png")
        assert not faults


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_record_train_and_recognise_in_a_browser(tmp_path, jack_video):
    from playwright.sync_api import expect

    def record(page, name):
        page.fill("#action", name)
        for count in (1, 2):
            page.click("#record")
            expect(page.locator("#actions li", has_text=name).locator("button")).to_have_count(
                count
            )

    expect.set_options(timeout=120_000)
    with running(tmp_path) as url, browser_showing("squat", url, tmp_path) as page:
        expect(page.locator("#label")).to_have_text("squat")
        page.set_input_files(
            "#picker",
            {"name": "<i>a.mp4", "mimeType": "video/mp4", "buffer": jack_video.read_bytes()},
        )
        expect(page.locator("#verdict")).to_contain_text("<i>a.mp4: jumping_jack")
        page.click(".lane button:text('jumping_jack')")
        assert page.evaluate("player.currentTime") == pytest.approx(1.5, abs=0.4)
        record(page, "dip &amp; rise")
    with running(tmp_path) as url, browser_showing("wave", url, tmp_path) as page:
        expect(page.locator("#actions b")).to_have_text("dip &amp; rise")
        record(page, "挥手")
        page.click("#train")
        expect(page.locator("#label")).to_have_text("挥手")
        with page.expect_download() as download:
            page.click("#download")
        assert (
            download.value.path().read_bytes() == StudioFolder(tmp_path).newest_model().read_bytes()
        )
    takes = [Recording.load(file) for file in (tmp_path / "takes").glob("*/*")]
    assert len(takes) == 4 and all(np.ptp(take.tracks[1].times) > 2 for take in takes)
