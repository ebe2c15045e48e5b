import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import torch

from stgcn_app.core import baselines, graphs
from stgcn_app.core.convolution import GraphLayer, propagation
from stgcn_app.core.sparse import SparseMatrix
from tests.helpers import stgcn

EDGES = torch.tensor([[0, 0, 0, 1], [1, 2, 3, 2]])


@pytest.mark.parametrize("aggregation", ["symmetric", "mean"])
def test_the_layer_follows_its_equation(aggregation):
    looped = torch.eye(4)
    looped[EDGES[0], EDGES[1]] = looped[EDGES[1], EDGES[0]] = 1
    degrees = looped.sum(1, keepdim=True)
    dense = looped / degrees if aggregation == "mean" else looped / (degrees * degrees.T).sqrt()
    layer, features = GraphLayer(3, 2, bias=False), torch.randn(4, 3).relu()
    results = (
        layer(SparseMatrix.of(features), propagation(EDGES, 4, aggregation)),
        dense @ features @ layer.weight,
    )
    torch.testing.assert_close(*results)
    torch.testing.assert_close(
        *(torch.autograd.grad(r.square().sum(), layer.weight) for r in results)
    )


def test_dropout_keeps_the_transpose_in_step():
    dropped = SparseMatrix.of(torch.randn(6, 5).relu()).dropout(0.5)
    torch.testing.assert_close(dropped.rows.to_dense().T, dropped.columns.to_dense())


def test_karate_is_solved_on_ten_seeds():
    club = graphs.karate()
    outcomes = [
        baselines.classify_nodes(club, baselines.KARATE, "symmetric", seed) for seed in range(10)
    ]
    assert [outcome.figures["accuracy"] for outcome in outcomes] == [1] * 10


def test_the_command_prints_json_and_plots(tmp_path):
    done = stgcn("gcn", "karate", "--json", "--plot", tmp_path / "k.png")
    assert json.loads(done.stdout) == {"accuracy": 1, "count": 34}
    assert (tmp_path / "k.png").read_bytes().startswith(b"\x89PNG")


def test_held_out_edges_leave_the_graph():
    edges = graphs.karate().edges
    kept, held, absent = (
        set(map(tuple, part.T.tolist())) for part in baselines.split_edges(edges, 34)
    )
    assert held and not kept & held and not absent & (kept | held)


def test_cora_downloads_and_reaches_its_figures(real_data, monkeypatch):
    handler = partial(SimpleHTTPRequestHandler, directory=real_data / "planetoid")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(graphs, "PLANETOID_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        cora = graphs.cora()
        server.shutdown()
    runs = [
        baselines.classify_nodes(cora, baselines.KIPF_WELLING, "symmetric", s) for s in range(10)
    ]
    assert sum(run.figures["accuracy"] for run in runs) / 10 >= 0.81
    assert baselines.predict_links(cora, "symmetric", 0).figures["auc"] >= 0.9
