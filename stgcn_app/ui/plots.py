"""Charts of training, evaluation and graphs. They need no OpenCV, which GPU servers often lack."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from pose.support.storage import atomic_path
from stgcn_app.core.graphs import LabelledGraph
from stgcn_app.graph.partitions import Partition
from stgcn_app.graph.skeleton import SkeletonGraph

_SUBSET_COLOURS = ("#2ca02c", "#1f77b4", "#ff7f0e")
_SUBSET_NAMES = {
    Partition.UNIFORM: ["root and neighbours"],
    Partition.DISTANCE: ["root", "neighbours"],
}


@contextmanager
def _figure(path: Path, width: float, height: float, text: str = "") -> Iterator[Figure]:
    """`text` is whatever of the user's it will show."""
    fonts = ["DejaVu Sans"]
    if not text.isascii():
        from matplotlib.font_manager import fontManager
        from noto_cjk_sans_jp_regular import FONT_PATH

        fontManager.addfont(str(FONT_PATH))
        fonts.append("Noto Sans CJK JP")
    with matplotlib.rc_context({"font.family": fonts, "text.parse_math": False}):
        yield (figure := Figure((width, height), layout="constrained"))
        with atomic_path(path) as partial:
            figure.savefig(partial, format="png", dpi=110)


def draw_curves(metrics: Path, path: Path) -> None:
    rows = list(csv.DictReader(metrics.read_text().splitlines()))
    with _figure(path, 10, 4) as figure:
        validated = any(row["validation_accuracy"] for row in rows)
        panels = figure.subplots(1, 1 + validated, sharex=True, squeeze=False)[0]
        losses, accuracies = panels[0], panels[-1]
        for axes, column in (
            (losses, "loss"),
            (losses, "validation_loss"),
            (accuracies, "validation_accuracy"),
        ):
            points = np.array([(row["epoch"], row[column]) for row in rows if row[column]], float)
            if len(points):
                axes.plot(*points.T, ".-", label=column.replace("_", " "))
        refit = [int(row["epoch"]) for row in rows if row["stage"] == "refit"]
        for axes in panels:
            if refit:
                axes.axvspan(
                    refit[0] - 0.5, refit[-1], color="0.92", label="validation clips join in"
                )
            axes.set_xlabel("epoch")
            axes.legend()


def draw_confusion(counts: NDArray[np.int64], classes: Sequence[str], path: Path) -> None:
    side = min(4 + 0.25 * len(classes), 30)
    size = min(10, 55 * side / len(classes))
    with _figure(path, side, side, "".join(classes)) as figure:
        axes = figure.subplots()
        shares = counts / counts.sum(1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(classes)), classes, rotation=90, size=size)
        axes.set_yticks(range(len(classes)), classes, size=size)
        axes.set(xlabel="predicted", ylabel="true")
        for row, column in np.argwhere(counts).tolist() if len(classes) <= 60 else ():
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(
                column, row, counts[row, column], ha="center", va="center", color=colour, size=8
            )


def draw_graph(graph: SkeletonGraph, path: Path, frames: int = 3) -> None:
    """The graph over a few frames, and beside it how two joints' neighbours are partitioned."""
    layout, pose = graph.layout, graph.pose()[:, :2]
    nodes = np.concatenate(
        [pose + frame * np.ptp(pose, axis=0) * (1.1, -0.08) for frame in range(frames)]
    )
    bones, temporal = graph.bone_edges(frames), graph.temporal_edges(frames)
    with _figure(path, 12, 6.5, layout.name) as figure:
        whole, single = figure.subplots(1, 2, width_ratios=(2.4, 1))
        for edges, colour, width, label in (
            (temporal, "#a8d5a2", 1, "temporal edges"),
            (bones, "0.25", 2, "bone edges"),
        ):
            ends = nodes[np.c_[edges.source, edges.target]]
            whole.add_collection(
                LineCollection(list(ends), colors=colour, linewidths=width, label=label)
            )
        whole.scatter(*nodes.T, 28, "white", edgecolors="0.25", zorder=3)
        whole.set_title(f"{layout.name} over {frames} frames")

        single.add_collection(LineCollection(list(pose[np.array(layout.bones)]), colors="0.6"))
        single.scatter(*pose.T, 20, "0.6")
        names = _SUBSET_NAMES.get(graph.partition, ["root", "centripetal", "centrifugal"])
        near = layout.hops() <= 1
        shown = [j for j, name in enumerate(layout.joints) if name in ("right_elbow", "left_knee")]
        for root in shown or [int(near.sum(0).argmax())]:
            for subset, (name, colour) in enumerate(zip(names, _SUBSET_COLOURS, strict=False)):
                members = pose[near[root] & (graph.subsets()[:, root] == subset).numpy()]
                single.scatter(*members.T, 170, colour, zorder=3, label=name)
        single.scatter(*pose.mean(0), 150, "red", marker="x", zorder=4, label="gravity centre")
        single.set_title(f"{graph.partition} partition")
        legend: dict[str, Any] = {}
        for axes in (whole, single):
            axes.set(aspect="equal")
            axes.invert_yaxis()
            axes.axis("off")
            handles, labels = axes.get_legend_handles_labels()
            legend |= zip(labels, handles, strict=True)
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=6, frameon=False)


def draw_embeddings(
    embeddings: NDArray[np.float32], data: LabelledGraph, title: str, path: Path
) -> None:
    """Nodes by the two main components of their embeddings, coloured by their true class."""
    centred = embeddings - embeddings.mean(0)
    points = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    small = len(points) < 100
    with _figure(path, 8, 7) as figure:
        axes = figure.subplots()
        ends = list(points[data.edges.T.numpy()])
        axes.add_collection(LineCollection(ends, colors="0.8", linewidths=0.8 if small else 0.15))
        axes.scatter(
            points[:, 0],
            points[:, 1],
            220 if small else 9,
            data.labels.numpy(),
            cmap="tab10",
            vmax=9,
            zorder=2,
        )
        for node, (x, y) in enumerate(points if small else ()):
            axes.text(x, y, str(node), ha="center", va="center", color="white", size=8)
        axes.set(title=title, xticks=[], yticks=[])
