"""Times each feature through the interface that users call, beside its peer.

    python -m scripts.benchmark DATA WORK [--only "hd help"]

WORK keeps the videos that it makes. Run it on a quiet machine. `cora` needs torch_geometric.
"""

import json
import subprocess
import sys
import tempfile
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
import typer

from pose.estimators import Region
from pose.estimators.mediapipe.bundles import stock_bundle
from pose.estimators.mediapipe.estimator import MediaPipeEstimator
from pose.estimators.mediapipe.networks import load_networks
from pose.extraction.extractor import PoseExtractor
from pose.support.parallel import usable_cores
from scripts import footage, generated
from scripts.timing import STGCN, Timing, mean_seconds, timed

_ONE_PERSON = "wild/squat/squat_05.mp4"
_NEVER_STILL = "wild/jumping_jack/jumping_jack_03.mp4"
_THREE_PEOPLE = "awkward/multi_person_exercise.avi"
_ALL = (
    "hd busy full_hd three folder extract short help interfaces keypoints live skeleton_files cora "
    "growth scale"
)


class Benchmarks:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work
        work.mkdir(parents=True, exist_ok=True)
        (task := work / "stock.task").write_bytes(stock_bundle(load_networks()))
        self.stock = (sys.executable, Path(__file__).with_name("stock_loop.py"), task)

    def video(self, source: str, width: int, height: int, rate: int, seconds: int) -> Path:
        target = self.work / f"{Path(source).stem}-{height}p{rate}-{seconds}s.mp4"
        return footage.write(
            target, footage.looped(self.data / source, width, height, rate, seconds), rate
        )

    def _classify(
        self, title: str, video: Path, seconds: int, people: int = 1, repeats: int = 1
    ) -> None:
        ours = timed(*STGCN, "classify", video, "--json", repeats=3)
        peer = timed(*self.stock, people, video, repeats=repeats)
        floor = seconds * 10 * people * _landmark_seconds() / usable_cores()
        answer = json.loads(ours.output)
        _row(
            title,
            ours,
            peer,
            f"{ours.seconds / floor:.1f}x the floor; {answer['label']}, {len(answer['people'])} tracks",
        )

    def hd(self) -> None:
        self._classify("60 s, 720p30", self.video(_ONE_PERSON, 1280, 720, 30, 60), 60)

    def busy(self) -> None:
        self._classify("60 s, 720p30, never still", self.video(_NEVER_STILL, 1280, 720, 30, 60), 60)

    def full_hd(self) -> None:
        self._classify("60 s, 1080p60", self.video(_ONE_PERSON, 1920, 1080, 60, 60), 60)

    def three(self) -> None:
        self._classify(
            "60 s, 720p30, three people", self.video(_THREE_PEOPLE, 1280, 720, 30, 60), 60, people=3
        )

    def short(self) -> None:
        self._classify("3 s, 720p30", self.video(_ONE_PERSON, 1280, 720, 30, 3), 3, repeats=3)

    def _folder(self, count: int) -> Path:
        (folder := self.work / f"clips-{count}").mkdir(exist_ok=True)
        for index, example in zip(range(count), cycle(footage.weizmann(self.data))):
            example.path.copy(folder / f"{index}.mp4")
        return folder

    def folder(self) -> None:
        folder = self._folder(100)
        _row(
            "100 short clips",
            timed(*STGCN, "classify", folder),
            timed(*self.stock, 1, *folder.iterdir()),
        )

    def growth(self) -> None:
        print(
            "10 minutes, 720p30:",
            timed(*STGCN, "classify", self.video(_ONE_PERSON, 1280, 720, 30, 600)),
        )
        print("1,000 short clips:", timed(*STGCN, "classify", self._folder(1000)))

    def extract(self) -> None:
        """Landmarks are compared on the drawn figure, whose true joints are known."""
        from pose.cartoon.figure import film
        from pose.cartoon.moves import perform, place
        from pose.layouts import BODY_15, MEDIAPIPE_33
        from scripts.stock_loop import stock_poses

        angles = np.concatenate(
            [perform(action, 3) for action in ("wave", "squat", "jumping_jack")]
        )
        drawn, truth = (
            footage.write(self.work / "drawn.mp4", film(angles), 30),
            place(angles, 320, 432, 192),
        )
        stock = np.array(
            [
                [(p.x * 640, p.y * 480) for p in f[0]]
                for f in stock_poses(str(self.stock[2]), 1, str(drawn))
            ]
        )
        ours = PoseExtractor(MediaPipeEstimator()).extract(drawn, None).tracks[1].positions[0]
        errors = [
            np.linalg.norm(BODY_15.weights_from(MEDIAPIPE_33) @ j - truth, axis=-1).mean()
            for j in (ours, stock)
        ]
        video = self.video(_ONE_PERSON, 1280, 720, 30, 30)
        with tempfile.TemporaryDirectory() as out:
            timing = timed(*STGCN, "extract", video, "--rate", 0, "--out", out)
        floor = 30 * 30 * _landmark_seconds() / usable_cores()
        _row(
            "extract, every frame of 30 s",
            timing,
            timed(*self.stock, 1, video),
            f"{timing.seconds / floor:.1f}x the floor; error {errors[0]:.1f} px beside {errors[1]:.1f}",
        )

    def help(self) -> None:
        _row(
            "--help",
            timed(*STGCN, "--help", repeats=9),
            timed(sys.executable, "-c", "import typer", repeats=9),
        )

    def interfaces(self) -> None:
        """Python and the studio with the model loaded, and the classifier's share."""
        from urllib.request import ProxyHandler, build_opener

        from stgcn_app import Recognizer

        video, recognizer = self.video(_ONE_PERSON, 1280, 720, 30, 60), Recognizer.load()
        recording = recognizer.classify(video).recording
        whole = mean_seconds(lambda: recognizer.classify(video), 1)
        scoring = mean_seconds(lambda: recognizer.classify(recording), 5)
        print(
            f"Python, 60 s of 720p30: {whole:.2f} s, of which the classifier {scoring / whole:.1%}"
        )
        with subprocess.Popen(
            [*STGCN, "studio", "--port", "0", "--folder", self.work],
            stdout=subprocess.PIPE,
            text=True,
        ) as studio:
            assert studio.stdout
            url, opener = (
                f"{studio.stdout.readline().strip()}/api/classify",
                build_opener(ProxyHandler({})),
            )
            print(
                f"studio upload, the same: {mean_seconds(lambda: opener.open(url, video.read_bytes()).read(), 1):.2f} s"
            )
            studio.terminate()

    def keypoints(self) -> None:
        """The drawn figure's 17 joints at 30 fps, as a table and pushed frame by frame."""
        from pose.cartoon.moves import perform, place
        from pose.layouts import BODY_15, COCO_17
        from stgcn_app import Recognizer

        angles = np.concatenate([perform(action, 5) for action in ("wave", "squat")])
        points = np.pad(place(angles, 320, 432, 192), [(0, 0), (0, 0), (0, 1)], constant_values=1)
        names = ["nose" if name == "head" else name for name in BODY_15.joints]
        joints = COCO_17.weights_from_names(names) @ points
        titles = [f"{name}_{axis}" for name in COCO_17.joints for axis in ("x", "y", "conf")]
        for seconds in (10, 3600):
            table = self.work / f"keypoints-{seconds}s.csv"
            rows = np.resize(joints, (30 * seconds, len(titles)))
            np.savetxt(table, rows, "%.2f", ",", header=",".join(titles), comments="")
            print(f"a table of {seconds} s:", timed(*STGCN, "classify", table, repeats=3))
        session, frames = Recognizer.load().session(), enumerate(cycle(joints[:, None]))

        def push() -> None:
            frame, people = next(frames)
            session.push_joints(people, frame / 30, COCO_17)

        print(f"push_joints: {1000 * mean_seconds(push, 3000):.2f} ms a frame")

    def live(self) -> None:
        print(timed(sys.executable, "-m", "scripts.live_benchmark", self.data, self.work).output)

    def skeleton_files(self) -> None:
        from stgcn_app.data.readers.ntu import read_skeleton

        clip = generated.ntu_clip(4, 85, np.random.default_rng(0))
        (path := self.work / "a.skeleton").write_text(
            generated.skeleton_text([{"1": a, "2": b} for a, b in zip(*clip, strict=True)])
        )

        def line_by_line() -> object:
            with path.open() as file:
                joints = []
                for _ in range(int(file.readline())):
                    for _ in range(int(file.readline())):
                        file.readline()
                        lines = (file.readline().split() for _ in range(int(file.readline())))
                        joints.append([[float(field) for field in line] for line in lines])
            return np.array(joints, np.float32)[..., :3]

        readers = (lambda: read_skeleton(path), line_by_line)
        ours, peer = np.median([[mean_seconds(r, 40) for r in readers] for _ in range(9)], axis=0)
        print(f"NTU file: {1000 * ours:.2f} ms beside {1000 * peer:.2f} ms: {peer / ours:.1f}x")

    def scale(self) -> None:
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            generated.write_ntu_arrays(data := Path(folder, "data"), clips=56_880, frames=100)
            command = (*STGCN, "train", data, "--out", Path(folder, "run"), "--epochs", 1)
            print(
                "56,880 clips, parsed and one epoch:",
                timed("env", f"STGCN_CACHE={folder}", *command),
            )

    def cora(self) -> None:
        import torch
        from torch.nn import functional
        from torch_geometric.nn import GCNConv

        from stgcn_app.core import baselines, graphs
        from stgcn_app.core.convolution import GraphLayer, propagation

        cora = graphs.cora(self.data / "planetoid")
        edges, first, second = (
            torch.cat([cora.edges, cora.edges.flip(0)], 1),
            GCNConv(1433, 16),
            GCNConv(16, 7),
        )
        layer = GraphLayer(1433, 16)
        layer.weight.data = first.lin.weight.data.T
        difference = layer(cora.features, propagation(cora.edges, len(cora.labels))) - first(
            cora.features, edges
        )
        optimiser = torch.optim.Adam(
            [*first.parameters(), *second.parameters()], 0.01, weight_decay=5e-4
        )

        def peer_epoch() -> None:
            optimiser.zero_grad()
            hidden = functional.dropout(first(functional.dropout(cora.features), edges).relu())
            functional.cross_entropy(
                second(hidden, edges)[cora.train], cora.labels[cora.train]
            ).backward()
            optimiser.step()

        our_epoch = baselines.classifier(cora, baselines.KIPF_WELLING, "symmetric")[0]
        ours, peer = mean_seconds(our_epoch, 200), mean_seconds(peer_epoch, 100)
        print(
            f"Cora epoch: {1000 * ours:.2f} ms beside {1000 * peer:.1f} ms: {peer / ours:.0f}x; "
            f"layers differ by {difference.abs().max():.0e}"
        )


@cache
def _landmark_seconds() -> float:
    """The floor: one pass of the landmark network."""
    estimator, image = MediaPipeEstimator(), np.zeros((256, 256, 3), np.uint8)
    region = Region(*np.array([[128, 128], [0, -128]], np.float32))
    seconds = mean_seconds(lambda: estimator.measure(image, region), 100)
    print(f"the landmark network: {1000 * seconds:.1f} ms")
    return seconds


def _row(title: str, ours: Timing, peer: Timing, remark: str = "") -> None:
    print(f"{title}: {ours} beside {peer}: {peer.seconds / ours.seconds:.2f}x {remark}", flush=True)


def main(data: Path, work: Path, only: str = _ALL) -> None:
    benchmarks = Benchmarks(data, work)
    for name in only.split():
        getattr(benchmarks, name)()


if __name__ == "__main__":
    typer.run(main)
