"""Layouts by name, or from a user's table of joints and their parents."""

import math
from pathlib import Path

from pose import LAYOUTS, InputError, Layout
from stgcn_app.files.tables import column_key, parse_number, read_records

_COLUMNS = {"joint": ("name",), "parent": (), "x": (), "y": ()}


def load_layout(name_or_path: str) -> Layout:
    """The table has a row for each joint, in the data's order; the centre has no parent."""
    if (name := column_key(name_or_path).replace("_", "")) in LAYOUTS:
        return LAYOUTS[name]
    path = Path(name_or_path)
    if not path.is_file():
        raise InputError(f"{path}: neither a layout file nor one of {', '.join(LAYOUTS)}")
    records = read_records(path, _COLUMNS, required=("joint", "parent"))
    joints = [column_key(record.fields["joint"]) for record in records]
    bones, centres = [], []
    for index, record in enumerate(records):
        parent = column_key(record.fields["parent"])
        if not joints[index]:
            raise InputError(f"{record.place}: the joint has no name")
        if not parent:
            centres.append(index)
        elif parent in joints:
            bones.append((joints.index(parent), index))
        else:
            raise InputError(f"{record.place}: the parent '{parent}' is not a joint")
    if len(centres) != 1:
        raise InputError(f"{path}: one joint, the centre, must have no parent; {len(centres)} do")
    rest = tuple(
        (parse_number(r.fields["x"], r.place), parse_number(r.fields["y"], r.place))
        for r in records
    )
    placed = all(math.isfinite(x + y) for x, y in rest)
    return Layout(path.stem, tuple(joints), tuple(bones), centres[0], rest if placed else None)
