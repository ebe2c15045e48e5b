"""A small file that claims a huge size is refused, within a cap on memory and time."""

import json
import pickle
import struct
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import untrained

# Several commands in one process, which imports torch only once.
CAPPED = """
import json, resource, sys
from stgcn_app.ui.cli import main
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        main()
    except SystemExit as exit:
        print("exit", exit.code, file=sys.stderr)
"""


class Call:
    def __init__(self, function, *arguments):
        self.recipe = function, arguments

    def __reduce__(self):
        return self.recipe


def npy(shape):
    header = repr({"descr": "<f4", "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header


def kinetics(index):
    return json.dumps({"data": [{"frame_index": index, "skeleton": []}], "label": "a"}).encode()


HUGE = 10**11
CHAIN = b"joint,parent\nj0,\n" + b"".join(b"j%d,j%d\n" % (i + 1, i) for i in range(5000))
GIF = b"GIF89a\x30\x75\x30\x75\0\0\0,\0\0\0\0\x30\x75\x30\x75\0\x02\x02\x44\x01\0;"
CASES = [  # a file, its content, the command, and part of the refusal
    ("a.y4m", b"YUV4MPEG2 W12000 H12000 F25:1 C420\nFRAME\n", "classify {}", "8192x8192"),
    ("a.gif", GIF, "classify {}", "a.gif"),
    ("a.pose", struct.pack("<Q", HUGE) + b"{}", "classify {}", "damaged"),
    ("chain.csv", CHAIN, "graph {} --out a.png", "256"),
    ("ntu/S001C001P001R001A001.skeleton", b"%d\n0\n" % HUGE, "train ntu", "ends in mid-clip"),
    ("arrays/train_data.npy", npy((1, 3, HUGE, 25, 2)), "train arrays", "256 MB"),
    ("kinetics/a.json", kinetics(HUGE), "train kinetics", "frame_index"),
    ("bytes.pkl", pickle.dumps(Call(bytearray, HUGE)), "train {}", "bytes-like"),
    ("array.pkl", pickle.dumps(Call(np.ndarray, HUGE, "O")), "train {}", "not callable"),
    ("wide.safetensors", None, "export {} --out a.onnx", "do not fit"),
]


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_huge_claims_are_refused(tmp_path):
    commands = []
    for name, content, command, _ in CASES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content or b"")
        commands.append(command.format(name).split() + ["--out", "run"] * ("train" in command))
    (tmp_path / "arrays/train_label.pkl").write_bytes(pickle.dumps((["a"], [0])))
    model = untrained()
    wide = replace(model.spec.architecture, widths=(10**6,) * 4)
    replace(model, spec=replace(model.spec, architecture=wide)).save(tmp_path / "wide.safetensors")

    command = [sys.executable, "-c", CAPPED, json.dumps(commands)]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    refusals = run.stderr.split("exit 1\n")[:-1]
    assert len(refusals) == len(CASES), run.stderr
    for refusal, (*_, cause) in zip(refusals, CASES, strict=True):
        assert "error: " in refusal and cause in refusal
