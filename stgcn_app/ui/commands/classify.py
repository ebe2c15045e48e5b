"""`stgcn classify` and `stgcn demo`."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pose import InputError
from pose.support.parallel import attempt_each
from pose.video import Video
from stgcn_app.data.clips import Hints
from stgcn_app.files.outputs import check_replaceable, replacing
from stgcn_app.files.tables import write_table
from stgcn_app.recognition.recognizer import Recognizer
from stgcn_app.recognition.result import CSV_COLUMNS, Result
from stgcn_app.ui.console import printable, progress_bar, say
from stgcn_app.ui.process import import_mediapipe_quickly, tune_for_video
from stgcn_app.ui.sources import Input, find_inputs, output_paths, protect


@dataclass(frozen=True)
class Outputs:
    as_json: bool = False
    csv: Path | None = None
    save: Path | None = None
    timeline: Path | None = None
    explain: bool = False


def classify(
    sources: list[Path], model: str | None, pose_model: Path | None, hints: Hints, outputs: Outputs
) -> bool:
    """Whether every source could be done."""
    tune_for_video()
    inputs = find_inputs(sources)
    several = len(inputs) > 1 or (sources[0].is_dir() and not inputs[0].media.frames)
    videos = _targets(inputs, outputs.save, ".mp4", several)
    pictures = _targets(inputs, outputs.timeline, ".png", several)
    written = [*videos.values(), *pictures.values(), *filter(None, [outputs.csv])]
    protect([file for item in inputs for file in item.media.files], written)
    recognizer = Recognizer.load(model, pose_model)
    if any(item.media.video(hints) and item.media.files[0].is_file() for item in inputs):
        import_mediapipe_quickly()
        recognizer.extractor  # noqa: B018  # a fault here is no one file's

    rows, failures = [], 0
    with progress_bar(f"{len(inputs)} files" if several else sources[0].name) as progress:

        def work(item: Input) -> list[Result]:
            return list(recognizer.classify_clips(item.media, hints, None if several else progress))

        for done, (item, results) in enumerate(
            zip(inputs, attempt_each(work, inputs), strict=True), 1
        ):
            if isinstance(results, InputError):
                failures += 1
                say(f"error: {results}")
                if outputs.as_json:
                    print(json.dumps({"source": str(item.path), "error": str(results)}), flush=True)
                continue
            for result in results:
                print(result.to_json() if outputs.as_json else describe(result), flush=True)
                rows += result.rows()
            for warning in dict.fromkeys(result.warning for result in results if result.warning):
                say(f"warning: {item.path}: {warning}")
            explainer = recognizer if outputs.explain else None
            targets = videos.get(item.path), pictures.get(item.path)
            failures += not _draw(results, item.media.video(hints), *targets, explainer)
            progress(done, len(inputs))
    if outputs.csv and (rows or not failures):
        with replacing(outputs.csv):
            write_table(outputs.csv, [CSV_COLUMNS, *rows])
    return not failures


def demo(out: Path, model: str | None, explain: bool) -> None:
    from pose.cartoon.figure import DEMO_ACTIONS, write_demo_clip
    from stgcn_app.ui.annotation import save_video

    check_replaceable(out)
    tune_for_video()
    import_mediapipe_quickly()
    recognizer = Recognizer.load(model)
    say(f"This clip is drawn, not filmed: a cartoon figure does {', '.join(DEMO_ACTIONS)}.")
    with tempfile.TemporaryDirectory() as folder:
        write_demo_clip(clip := Path(folder, "drawn.mp4"))
        result = recognizer.classify(clip)
        print(describe(result).replace(str(clip), "the drawn clip"))
        with replacing(out):
            save_video(result, clip, out, recognizer if explain else None)
    say(f"Wrote {out}. Next: stgcn classify YOUR_VIDEO, or stgcn live")


def describe(result: Result) -> str:
    if result.label is None:
        return printable(f"{result.source}: nobody seen in {_clock(result.duration)}")
    lines = [f"{result.source}: {result.label} ({result.score:.0%})"]
    lines.append(f"  {'person':<6} {'start':>8} {'end':>8}  score  action")
    lines += [
        f"  {person.id:<6} {_clock(s.start):>8} {_clock(s.end):>8}  {s.score:5.0%}  {s.label}"
        for person in result.people
        for s in person.segments
    ]
    return "\n".join(map(printable, lines))


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _targets(inputs: list[Input], out: Path | None, suffix: str, several: bool) -> dict[Path, Path]:
    if out is None:
        return {}
    if out.is_dir() or not out.suffix or (several and out.suffix.lower() != suffix):
        return output_paths(inputs, out, suffix)
    if several or out.suffix.lower() != suffix:
        raise InputError(f"{out}: name a folder" + ("" if several else f", or a {suffix} file"))
    return {inputs[0].path: out}


def _draw(
    results: list[Result],
    source: Video | None,
    video: Path | None,
    picture: Path | None,
    explainer: Recognizer | None,
) -> bool:
    if not (video or picture):
        return True
    from stgcn_app.ui.annotation import save_timeline, save_video

    try:
        if picture:
            for number, result in enumerate(results, 1):
                numbered = picture.with_stem(f"{picture.stem}-{number}")
                with replacing(numbered if len(results) > 1 else picture) as target:
                    save_timeline(result, target)
        if video:
            if not source:
                raise InputError(f"{results[0].source}: it holds no pictures for --save to draw on")
            with replacing(video):
                save_video(results[0], source, video, explainer)
    except InputError as error:
        say(f"error: {error}")
        return False
    return True
