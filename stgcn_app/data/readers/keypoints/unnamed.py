"""Rows of bare numbers, told apart by how many there are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pose import InputError, Layout
from stgcn_app.data.clips import Hints
from stgcn_app.data.readers.keypoints.detections import as_joints
from stgcn_app.data.readers.keypoints.names import arrange_numbered

_JOINT_COUNTS = (33, 17, 25, 18, 26, 20, 133, 136, 543)  # the likelier first
# MediaPipe's body, then its hands or its face and hands.
_HOLISTIC = {225: (33, 3), 258: (33, 4), 1662: (33, 4), 1692: (33, 4)}
_MOST_COUNTERS = 3
_IN_STEP = 0.1  # share of its rise by which a column may drift from another


def shape_of(width: int, hints: Hints) -> tuple[int, int] | None:
    """The joints, and the values of each, that begin a row of `width` numbers."""
    counts = (len(hints.layout.joints),) if hints.layout else ()
    shapes = {
        count * values: (count, values)
        for count in (*counts, *_JOINT_COUNTS)[::-1]
        for values in (2, 3, 4)
    }
    return shapes.get(width) or _HOLISTIC.get(width)


def unnamed_joints(values: NDArray[Any], hints: Hints) -> tuple[NDArray[np.float32], Layout]:
    """(N, V, C + 1) from (N, width) or (N, V, 2 to 4)."""
    if values.ndim == 2:
        if not (shape := shape_of(values.shape[1], hints)):
            raise InputError(
                f"{values.shape[1]} unnamed values are not 2, 3 or 4 for each joint of a known "
                "layout; give the columns titles such as nose_x, or name the layout with --layout"
            )
        values = values[:, : shape[0] * shape[1]].reshape(len(values), *shape)
    return arrange_numbered(as_joints(values), hints)


def counted_joints(
    values: NDArray[np.float64], hints: Hints
) -> tuple[NDArray[np.float32], Layout, int]:
    """The joints in (N, width), of which the first columns may count and the last may label.

    Also gives how many count. Of the readings that fit the width, the likeliest body is taken.
    """
    known, width = np.nan_to_num(values), values.shape[1]
    whole = (known % 1 == 0).all(0)
    odd = whole & (whole.mean() < 0.5)  # whole numbers among fractions
    first, rest = known[:, :_MOST_COUNTERS], known[:, _MOST_COUNTERS:]
    rising = (np.diff(first, axis=0) > 0).all(0) & (len(values) > 2)
    # A walker's nose also rises steadily, but in step with their other joints.
    drift = np.ptp(first[[0, -1], :, None] - rest[[0, -1], None], axis=0).min(1, initial=np.inf)
    counting = odd[:_MOST_COUNTERS] | (rising & (drift > _IN_STEP * np.ptp(first, axis=0)))

    def evidence(option: tuple[int, int]) -> int:
        lead, tail = option
        return sum(1 if sure else -1 for sure in (*counting[:lead], *odd[width - tail :]))

    options = [
        (lead, tail)
        for lead in range(_MOST_COUNTERS + 1)
        for tail in (0, 1)
        if shape_of(width - lead - tail, hints)
        and counting[1:lead].all()
        and whole[width - tail :].all()
    ]
    refusals = []
    for lead, tail in sorted(options, key=evidence, reverse=True) or [(0, 0)]:
        try:
            return *unnamed_joints(values[:, lead : width - tail], hints), lead
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]
