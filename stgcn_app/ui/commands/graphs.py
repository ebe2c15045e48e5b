"""`stgcn graph` and `stgcn gcn`."""

import json
from pathlib import Path

from stgcn_app.core import baselines, graphs
from stgcn_app.files.layout_file import load_layout
from stgcn_app.files.outputs import check_replaceable, replacing
from stgcn_app.graph.partitions import Partition
from stgcn_app.graph.skeleton import SkeletonGraph


def draw_layout(layout: str, partition: Partition, out: Path) -> None:
    from stgcn_app.ui.plots import draw_graph

    with replacing(out):
        draw_graph(SkeletonGraph(load_layout(layout), partition), out)


def baseline(
    name: str,
    folder: Path | None,
    task: str,
    aggregation: str,
    weighted: bool,
    seed: int,
    as_json: bool,
    plot: Path | None,
) -> None:
    if plot:
        check_replaceable(plot)
    if name == "karate":
        data, recipe = graphs.karate(weighted), baselines.KARATE
    else:
        data = graphs.cora(folder)
        recipe = baselines.PLAIN_MEAN if aggregation == "mean" else baselines.KIPF_WELLING
    if task == "links":
        outcome = baselines.predict_links(data, aggregation, seed)
        line = "AUC {auc:.3f} on {count} held-out pairs"
    else:
        outcome = baselines.classify_nodes(data, recipe, aggregation, seed)
        line = "accuracy {accuracy:.1%} on {count} nodes"
    line = f"{name}: {line.format(**outcome.figures)}"
    print(json.dumps(outcome.figures) if as_json else line)
    if plot:
        from stgcn_app.ui.plots import draw_embeddings

        with replacing(plot):
            draw_embeddings(outcome.embeddings.numpy(), data, line, plot)
