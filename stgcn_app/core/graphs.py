"""Zachary's karate club, and Cora with the Planetoid split (Sen et al. 2008, Yang et al. 2016)."""

import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import torch
from torch import Tensor

from pose import InputError
from pose.support.storage import cache_folder, cached_files
from stgcn_app.files.pickles import load_pickle
from stgcn_app.files.tables import read_text

PLANETOID_URL = (
    "https://raw.githubusercontent.com/kimiyoung/planetoid/"
    "af6abf468a772cc055bec88c52e4d6f51b7c37e3/data"
)
CORA_HASHES = {
    "ind.cora.allx": "9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543",
    "ind.cora.ally": "2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71",
    "ind.cora.tx": "b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a",
    "ind.cora.ty": "41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad",
    "ind.cora.graph": "58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d",
    "ind.cora.test.index": "297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875",
}
# Who sided with the instructor. NetworkX's `club` attribute differs at node 8.
_INSTRUCTORS_SIDE = {*range(8), *range(10, 14), 16, 17, 19, 21}


@dataclass(frozen=True)
class LabelledGraph:
    features: Tensor  # (nodes, F)
    labels: Tensor  # (nodes,)
    edges: Tensor  # (2, E), each undirected edge once
    weights: Tensor | None  # (E,)
    train: Tensor  # the nodes whose labels are learnt from
    test: Tensor


def karate(weighted: bool = True) -> LabelledGraph:
    import networkx

    edges = torch.tensor(list(networkx.karate_club_graph().edges(data="weight"))).T
    labels = torch.tensor([int(node not in _INSTRUCTORS_SIDE) for node in range(34)])
    weights = edges[2].float() if weighted else None
    return LabelledGraph(
        torch.eye(34), labels, edges[:2], weights, torch.tensor([0, 33]), torch.arange(34)
    )


def cora(folder: Path | None = None) -> LabelledGraph:
    """From Planetoid's files in `folder`, or else downloaded. Each feature row sums to 1."""
    if folder is None:
        cached_files(CORA_HASHES, _download)
        folder = cache_folder()
    known_x, known_y, test_x, test_y, neighbours = (
        load_pickle(folder / f"ind.cora.{part}") for part in ("allx", "ally", "tx", "ty", "graph")
    )
    try:
        test = np.array(read_text(folder / "ind.cora.test.index").split(), int)
        order = np.r_[np.arange(len(known_y)), test].argsort()
        for matrix in (known_x, test_x):
            matrix.check_format()
        features = torch.from_numpy(np.r_[known_x.toarray(), test_x.toarray()][order]).float()
        labels = torch.from_numpy(np.r_[known_y, test_y][order].argmax(1))
        pairs = {(min(a, b), max(a, b)) for a in neighbours for b in neighbours[a] if a != b}
        edges = torch.tensor(sorted(pairs)).T
        if max(edges.max(), test.max()) >= len(labels):
            raise ValueError("a node is out of range")
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{folder}: not Planetoid's Cora files: {error}") from error
    features /= features.sum(1, keepdim=True).clamp(min=1)
    return LabelledGraph(features, labels, edges, None, torch.arange(140), torch.from_numpy(test))


def _download() -> dict[str, bytes]:
    print(f"Downloading Cora (0.5 MB) into {cache_folder()}", file=sys.stderr)
    try:
        return {name: urlopen(f"{PLANETOID_URL}/{name}", timeout=20).read() for name in CORA_HASHES}
    except OSError as error:
        raise InputError(
            f"Cora could not be downloaded ({error}); name a folder with its files in --data"
        ) from error
