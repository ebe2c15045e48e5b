import csv
import os
import pickle

import numpy as np
import pytest

from pose import InputError
from stgcn_app.files.layout_file import load_layout
from stgcn_app.files.pickles import load_pickle
from stgcn_app.files.tables import parse_seconds, read_records, write_table

SAVED = {
    "clean": "file,label,start\na.mp4,挥手,65.2\n",
    "mark and CRLF": "\ufefffile,label,start\r\na.mp4,挥手,65.2\r\n",
    "semicolons": "file;label;start\na.mp4;挥手;65,2\n",
    "title and gaps": "My clips\n\n File , LABEL ,Start (s)\n,,\na.mp4, 挥手 ,1:05.2\n\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_tables_as_people_save_them(text, tmp_path):
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    (record,) = read_records(path, {"file": (), "label": (), "start": ()}, ["file", "label"])
    assert (record.fields["label"], parse_seconds(record.fields["start"], "")) == ("挥手", 65.2)


def test_another_encoding_is_named(tmp_path):
    (path := tmp_path / "t.csv").write_bytes(SAVED["clean"].encode("gbk"))
    with pytest.raises(InputError, match="not UTF-8"):
        read_records(path, {"file": ()}, ["file"])


def test_text_cannot_become_a_formula(tmp_path):
    write_table(path := tmp_path / "t.csv", [["=1+1", "@a", -2.5, "plain"]])
    assert next(csv.reader(path.read_text().splitlines())) == ["'=1+1", "'@a", "-2.5", "plain"]


def test_a_layout_file(tmp_path):
    (path := tmp_path / "paw.csv").write_text(
        "Joint;Parent;x;y\npalm;;0;0\nleft toe;Palm;0,5;1\nright toe;palm;-0,5;1\n"
    )
    layout = load_layout(str(path))
    assert (layout.parents(), layout.mirror(), layout.rest[1]) == ([0, 0, 0], [0, 2, 1], (0.5, 1))
    path.write_text("joint,parent\npalm,\ntoe,heel\n")
    with pytest.raises(InputError, match="line 3: the parent 'heel'"):
        load_layout(str(path))


def test_a_pickle_runs_no_code(tmp_path):
    class Hostile:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (path := tmp_path / "p.pkl").write_bytes(pickle.dumps(Hostile()))
    with pytest.raises(InputError, match="mkdir"):
        load_pickle(path)
    assert not (tmp_path / "ran").exists()
    path.write_bytes(pickle.dumps({"a": np.arange(3)}))
    assert load_pickle(path)["a"].tolist() == [0, 1, 2]
