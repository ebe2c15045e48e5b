"""The `stgcn` command: its verbs and options. Heavy imports wait until a verb runs."""

import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from stgcn_app.graph.partitions import Partition
from stgcn_app.ui import PYTHON_FOR_SKELETONS, PYTHON_FOR_VIDEO

app = typer.Typer(
    help="Skeleton action recognition: who did what, and when.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Sources = Annotated[
    list[Path], Argument(help="Videos, pose or keypoint files, or folders of them.")
]
Model = Annotated[
    str | None, Option(help="default, asgcn, a checkpoint, or a training run's folder.")
]
ModelArgument = Annotated[str, Argument(help="default, asgcn, a checkpoint, or a run's folder.")]
Data = Annotated[Path, Argument(help="A data set; its format is recognised from what is there.")]
PoseModel = Annotated[Path | None, Option(help="Another MediaPipe pose landmarker .task file.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Protocol = Annotated[str | None, Option(help="The split, such as xsub, xview or fold1.")]
LayoutName = Annotated[str | None, Option(help="A layout's name, or a layout file.")]
Fps = Annotated[float | None, Option(help="Frames a second of files with no times; 30 by default.")]
Size = Annotated[
    str | None, Option(metavar="WxH", help="The picture of which keypoints' x and y are shares.")
]
Up = Annotated[
    Literal["-y", "y", "z"] | None,
    Option(help="The keypoints' upward axis; by default, the bodies'."),
]
Device = Annotated[Literal["auto", "cpu", "cuda", "mps"], Option(help="Where to compute.")]
Seed = Annotated[int, Option(min=0, max=2**31, help="Runs with one seed repeat.")]


class Graph(StrEnum):
    KARATE = "karate"
    CORA = "cora"


@app.callback()
def _check_python(context: typer.Context) -> None:
    """pip checks an install, but nothing checks a checkout."""
    verb = context.invoked_subcommand
    video = verb in ("demo", "classify", "live", "studio", "extract")
    major, minor = PYTHON_FOR_VIDEO if video else PYTHON_FOR_SKELETONS
    if sys.version_info < (major, minor):
        sys.exit(f"error: stgcn {verb} needs Python {major}.{minor} or newer")


@app.command()
def demo(
    out: Annotated[Path, Option(help="The annotated video.")] = Path("demo.mp4"),
    model: Model = None,
    explain: Annotated[bool, Option("--explain", help="Draw what the network sees.")] = False,
) -> None:
    """Classify a built-in, drawn clip."""
    from stgcn_app.ui.commands.classify import demo

    demo(out, model, explain)


@app.command()
def classify(
    sources: Sources,
    model: Model = None,
    as_json: Json = False,
    csv: Annotated[Path | None, Option(help="Write the segments to this .csv.")] = None,
    save: Annotated[
        Path | None, Option(help="An .mp4 with skeletons and labels; a folder for several.")
    ] = None,
    timeline: Annotated[
        Path | None, Option(help="A .png of the timeline; a folder for several.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="With --save, draw what the network responds to.")
    ] = False,
    pose_model: PoseModel = None,
    fps: Fps = None,
    layout: LayoutName = None,
    size: Size = None,
    up: Up = None,
) -> None:
    """Say who did what, and when, in videos or keypoint files."""
    if explain and not save:
        raise typer.BadParameter("--explain draws on the saved video, so it needs --save")
    _check_suffix(csv, "--csv", ".csv")
    from stgcn_app.data.clips import Hints
    from stgcn_app.ui.commands.classify import Outputs, classify

    outputs = Outputs(as_json, csv, save, timeline, explain)
    if not classify(sources, model, pose_model, Hints.of(fps, layout, size, up), outputs):
        raise typer.Exit(1)


@app.command()
def live(
    source: Annotated[
        str, Argument(help="A camera's index, an RTSP or HTTP URL, or a file.")
    ] = "0",
    model: Model = None,
    headless: Annotated[bool, Option("--headless", help="Open no window.")] = False,
    as_json: Json = False,
    save: Annotated[Path | None, Option(help="Record what is shown to this .mp4.")] = None,
    pose_model: PoseModel = None,
) -> None:
    """Recognise actions as they happen."""
    _check_suffix(save, "--save", ".mp4")
    from stgcn_app.ui.commands.live import live

    live(source, model, pose_model, headless, as_json, save)


@app.command()
def studio(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    folder: Annotated[Path, Option(help="Where takes and models are kept.")] = Path("studio"),
    model: Model = None,
) -> None:
    """Recognise, record and teach in a local web page."""
    from stgcn_app.ui.studio.server import serve

    serve(folder, model, port)


@app.command()
def extract(
    sources: Annotated[list[Path], Argument(help="Videos, or folders of them.")],
    out: Annotated[Path, Option(help="The folder for the pose files.")],
    rate: Annotated[float, Option(min=0, help="Most frames a second; 0 for every frame.")] = 10,
    pose_model: PoseModel = None,
    dask: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
) -> None:
    """Turn videos into pose files, skipping those that are done."""
    from stgcn_app.ui.commands.extract import extract

    if not extract(sources, out, rate or None, pose_model, dask):
        raise typer.Exit(1)


@app.command()
def train(
    data: Data,
    out: Annotated[Path, Option(help="The run's folder.")],
    arch: Annotated[
        Literal["compact", "stgcn", "asgcn", "asgcn-paper"] | None,
        Option(help="The network; compact by default."),
    ] = None,
    start_from: Annotated[str | None, Option("--from", help="A model to start from.")] = None,
    add: Annotated[
        bool, Option("--add", help="Keep the classes of the shipped model, or of --from.")
    ] = False,
    urgent: Annotated[
        list[str] | None, Option(metavar="CLASS", help="A class that is an alarm, as fall is.")
    ] = None,
    resting: Annotated[
        list[str] | None, Option(metavar="CLASS", help="A class for doing nothing, as idle is.")
    ] = None,
    epochs: Annotated[int | None, Option(min=1, help="By default, to suit the data.")] = None,
    seed: Seed = 0,
    resume: Annotated[bool, Option("--resume", help="Go on with an interrupted run.")] = False,
    protocol: Protocol = None,
    layout: LayoutName = None,
    fps: Fps = None,
    size: Size = None,
    up: Up = None,
    partition: Annotated[Partition | None, Option(help="spatial by default.")] = None,
    importance: Annotated[
        Literal["none", "mask", "free"] | None, Option(help="What blocks learn about edges.")
    ] = None,
    features: Annotated[
        Literal["body", "joints"] | None, Option(help="Joint, bone and motion, or joints alone.")
    ] = None,
    frames: Annotated[int | None, Option(min=8, help="Frames a sample; 32 by default.")] = None,
    dimensions: Annotated[
        int | None, Option(min=2, max=3, help="2 drops depth, so that the model reads video.")
    ] = None,
    batch_size: Annotated[int | None, Option(min=2, help="Samples a step and device.")] = None,
    device: Device = "auto",
    devices: Annotated[int, Option(min=1, help="GPUs, or CPU processes, a machine.")] = 1,
    nodes: Annotated[int, Option(min=1, help="Machines.")] = 1,
    full_precision: Annotated[
        bool, Option("--full-precision", help="fp32, not mixed precision.")
    ] = False,
    step: Annotated[
        Literal["auto", "eager", "replay", "compile"], Option(help="How one CUDA GPU runs a step.")
    ] = "auto",
) -> None:
    """Train on a skeleton data set, or on your own videos."""
    from stgcn_app.training.settings import Hardware, Settings
    from stgcn_app.ui.commands.train import train

    settings = Settings(
        arch, start_from, epochs, seed, protocol, layout, partition, importance, features, frames,
        dimensions, batch_size, fps, size, up, add, tuple(urgent or ()), tuple(resting or ()),
    )  # fmt: skip
    train(data, out, settings, Hardware(device, devices, nodes, full_precision, step), resume)


@app.command("eval")
def evaluate(
    model: ModelArgument,
    data: Data,
    protocol: Protocol = None,
    layout: LayoutName = None,
    fps: Fps = None,
    size: Size = None,
    up: Up = None,
    as_json: Json = False,
    confusion: Annotated[
        Path | None, Option(help="Draw the confusion matrix to this .png.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Score a model on a data set's test split, on takes, or on labelled timelines."""
    _check_suffix(confusion, "--confusion", ".png")
    from stgcn_app.data.clips import Hints
    from stgcn_app.ui.commands.train import evaluate

    evaluate(model, data, protocol, Hints.of(fps, layout, size, up), as_json, confusion, device)


@app.command("import")
def import_weights(
    weights: Annotated[Path, Argument(help="ST-GCN weights from st-gcn, PYSKL or MMAction2.")],
    out: Annotated[Path, Option(help="The .safetensors checkpoint to write.")],
    classes: Annotated[Path | None, Option(help="A text file with a class name a line.")] = None,
    layout: LayoutName = None,
) -> None:
    """Convert another toolkit's weights."""
    _check_suffix(out, "--out", ".safetensors")
    from stgcn_app.ui.commands.convert import import_weights

    import_weights(weights, out, classes, layout)


@app.command()
def export(model: ModelArgument, out: Annotated[Path, Option(help="The .onnx to write.")]) -> None:
    """Export a model to ONNX."""
    _check_suffix(out, "--out", ".onnx")
    from stgcn_app.ui.commands.convert import export

    export(model, out)


@app.command()
def graph(
    layout: Annotated[str, Argument(help="A layout's name, or a layout file.")],
    out: Annotated[Path, Option(help="The .png to write.")],
    partition: Partition = Partition.SPATIAL,
) -> None:
    """Draw a layout's spatio-temporal graph."""
    _check_suffix(out, "--out", ".png")
    from stgcn_app.ui.commands.graphs import draw_layout

    draw_layout(layout, partition, out)


@app.command()
def gcn(
    name: Graph,
    data: Annotated[Path | None, Option(help="A folder with Planetoid's ind.cora.* files.")] = None,
    task: Annotated[Literal["nodes", "links"], Option(help="links needs cora.")] = "nodes",
    aggregation: Annotated[
        Literal["symmetric", "mean"], Option(help="Kipf and Welling's, or the plain mean.")
    ] = "symmetric",
    unweighted: Annotated[bool, Option("--unweighted", help="Drop karate's edge weights.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
    plot: Annotated[Path | None, Option(help="Draw the node embeddings to this .png.")] = None,
) -> None:
    """Run a GCN baseline."""
    _check_suffix(plot, "--plot", ".png")
    if task == "links" and name is Graph.KARATE:
        raise typer.BadParameter("link prediction runs on cora")
    from stgcn_app.ui.commands.graphs import baseline

    baseline(name, data, task, aggregation, not unweighted, seed, as_json, plot)


def _check_suffix(path: Path | None, option: str, suffix: str) -> None:
    """Also keeps a forgotten file name from turning the next input into the output."""
    if path and path.suffix.lower() != suffix:
        raise typer.BadParameter(f"{option} must name a {suffix} file, not {path}")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="stgcn")
    except Exception as error:
        from stgcn_app.ui.console import explain_failure

        if not explain_failure(error):
            raise
        sys.exit(1)
