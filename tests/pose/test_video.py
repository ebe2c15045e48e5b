"""The same footage gives the same answer however it is stored."""

import shutil
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from pose import InputError
from pose.video import Frame
from pose.video.reader import VideoReader
from stgcn_app.ui.annotation import save_video


def encode(
    path,
    frames,
    codec="libx264",
    pixels="yuv420p",
    edit=None,
    stamp=None,
    setup=None,
    options=None,
    muxing=None,
):
    with av.open(str(path), "w", options=muxing) as container:
        quick = (
            {"preset": "ultrafast"}
            if "26" in codec
            else {"deadline": "realtime"}
            if "vp" in codec
            else {}
        )
        stream = container.add_stream(codec, 30, quick | (options or {}))
        images = [np.ascontiguousarray(edit(f.image)) if edit else f.image for f in frames]
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        if setup:
            setup(stream)
        for index, image in enumerate([*images, None]):
            frame = None if image is None else av.VideoFrame.from_ndarray(image, "rgb24")
            if frame:
                frame.pts, frame.time_base = index, Fraction(1, 30)
            for packet in stream.encode(frame):
                if stamp:
                    packet.pts = packet.dts = stamp(packet.pts)
                container.mux(packet)


def rotated(turns):
    return {
        "edit": lambda image: np.rot90(image, -turns),
        "setup": lambda s: s.set_display_rotation(90 * turns),
    }


def hdr(stream):
    context = stream.codec_context
    context.color_primaries, context.color_trc, context.colorspace = 9, 18, 9  # BT.2020, HLG


def squeezed(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(2)


STORAGES = {
    "90.MOV": rotated(1),
    "180.mov": rotated(2),
    "270.mov": rotated(3),
    "mirrored.mov": {"edit": np.fliplr, "setup": lambda s: s.set_display_rotation(0, hflip=True)},
    "flipped.mov": {"edit": np.flipud, "setup": lambda s: s.set_display_rotation(0, vflip=True)},
    "mirrored_90.mov": {
        "edit": lambda image: np.rot90(np.fliplr(image), -1),
        "setup": lambda s: s.set_display_rotation(90, hflip=True),
    },
    "hdr.mov": {"pixels": "yuv420p10le", "setup": hdr},
    "odd.mkv": {"pixels": "yuv444p", "edit": lambda image: image[1:, 1:]},
    "grey.avi": {"codec": "ffv1", "pixels": "gray"},
    "interlaced.ts": {"options": {"flags": "+ildct+ilme"}},
    "browser.webm": {"codec": "libvpx", "muxing": {"live": "1"}},
    "late.mkv": {"stamp": lambda pts: pts + 3000},
    "repeats.mkv": {"stamp": lambda pts: pts - pts % 2},
    "leap.ts": {"stamp": lambda pts: pts + 9000 * (pts > 60)},
    "raw.h264": {},
    "wide_pixels.mp4": {"edit": lambda image: cv2.resize(image, (240, 360)), "setup": squeezed},
}


def assert_jacks(result):
    assert result.label == "jumping_jack"
    assert result.duration == pytest.approx(4.5, abs=0.15)
    (person,) = result.people
    assert person.segments[-1].start == pytest.approx(1.5, abs=0.4)


@pytest.mark.parametrize("name", STORAGES)
def test_storage_does_not_matter(name, tmp_path, jack_frames, recognizer):
    encode(tmp_path / name, jack_frames, **STORAGES[name])
    result = recognizer.classify(tmp_path / name)
    assert_jacks(result)
    assert result.warning is None
    assert result.recording.size == pytest.approx((480, 360), abs=1)


@pytest.mark.parametrize("name", [name for name in STORAGES if "90" in name or "ed.mov" in name])
def test_frames_are_as_a_player_shows_them(name, tmp_path):
    corner = np.zeros((64, 96, 3), np.uint8)
    corner[:32, :32] = 255
    encode(tmp_path / name, [Frame(0, corner)], **STORAGES[name])
    with VideoReader(tmp_path / name) as video:
        assert np.abs(next(video.frames()).image - corner.astype(int)).mean() < 5


@pytest.mark.parametrize("colours", ["YCgCo", "bt2020c"])
def test_rare_colours_fail_one_file_and_not_the_batch(
    colours, tmp_path, jack_frames, jack_video, recognizer
):
    encode(
        rare := tmp_path / "rare.mp4",
        jack_frames[:3],
        options={"x264-params": f"colormatrix={colours}"},
    )
    refusal, result = recognizer.classify_all([rare, jack_video])
    assert "rare.mp4: its colours" in str(refusal) and result.label == "jumping_jack"


@pytest.mark.parametrize("name", ["a b [1].MP4", "跳跃.mp4", "%d.mp4", "pipe:1.mp4", "-x.mp4"])
def test_names_are_only_names(name, tmp_path, jack_video, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(jack_video, tmp_path / name)
    with VideoReader((tmp_path / name).relative_to(tmp_path)) as video:
        assert len(list(video.frames(10))) == 45


def test_size_may_change_mid_stream(tmp_path, jack_frames, recognizer):
    encode(tmp_path / "a.ts", jack_frames[:75])
    encode(tmp_path / "b.ts", jack_frames[75:], edit=lambda image: cv2.resize(image, (640, 480)))
    (joined := tmp_path / "ab.ts").write_bytes(
        b"".join((tmp_path / n).read_bytes() for n in ("a.ts", "b.ts"))
    )
    assert_jacks(recognizer.classify(joined))


def test_cover_art_and_foreign_tags_are_passed_over(tmp_path, jack_video, recognizer):
    with (
        av.open(str(jack_video)) as source,
        av.open(str(path := tmp_path / "art.mp4"), "w") as target,
    ):
        target.metadata["title"] = "cafe"
        cover = target.add_stream("mjpeg", 1, width=64, height=64, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        video = target.add_stream_from_template(source.streams.video[0])
        target.mux(cover.encode(av.VideoFrame(64, 64, "yuvj420p")) + cover.encode())
        for packet in source.demux():
            if packet.size:
                packet.stream = video
                target.mux(packet)
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert_jacks(recognizer.classify(path))


def test_a_saved_video_is_upright_and_in_sync(tmp_path, jack_frames, recognizer):
    encode(
        source := tmp_path / "phone.mov",
        jack_frames,
        stamp=lambda pts: pts + 15 * (pts > 30),
        **rotated(1),
    )
    save_video(recognizer.classify(source), source, saved := tmp_path / "saved.mp4")
    with VideoReader(source) as before, VideoReader(saved) as after:
        for a, b in zip(before.frames(), after.frames(), strict=True):
            assert b.time == pytest.approx(a.time, abs=0.002)
            assert 0.3 < np.abs(a.image.astype(int) - b.image).mean() < 8


def test_a_truncated_file_says_where_it_stopped(tmp_path, jack_video, recognizer):
    (cut := tmp_path / "cut.mp4").write_bytes(
        jack_video.read_bytes()[: jack_video.stat().st_size // 2]
    )
    result = recognizer.classify(cut)
    assert f"stops at {result.duration:.1f} s of 4.5 s" in result.warning
    assert result.people


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile jack.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:4,\njack.mp4\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(text, tmp_path, jack_video):
    shutil.copy(jack_video, tmp_path)
    for name in ("list.mp4", "list.m3u8"):
        (tmp_path / name).write_text(text)
        with pytest.raises(InputError, match="not a video"):
            VideoReader(tmp_path / name)


def test_4k(tmp_path, jack_frames, recognizer):
    def enlarged(image):
        return cv2.resize(np.pad(image, [(0, 0), (80, 80), (0, 0)], "edge"), (3840, 2160))

    encode(tmp_path / "4k.mp4", jack_frames[::5], edit=enlarged, stamp=lambda pts: pts * 5)
    result = recognizer.classify(tmp_path / "4k.mp4")
    assert (result.label, result.recording.size) == ("jumping_jack", (3840, 2160))
