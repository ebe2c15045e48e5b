"""What the columns of a keypoint table hold, going by their titles."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pose import InputError
from stgcn_app.data.readers.keypoints.names import JointNames, words_of

Joint = str | int  # our name for it, or the file's number
Axes = dict[str, int]  # the column of each of x, y, z and c, which is confidence

SECONDS_IN = {
    **dict.fromkeys("s sec secs second seconds".split(), 1.0),
    **dict.fromkeys("ms msec millis millisecond milliseconds".split(), 1e-3),
    **dict.fromkeys("us usec micros microseconds".split(), 1e-6),
    **dict.fromkeys("ns nsec nanos nanoseconds".split(), 1e-9),
}

_AXES = {"x": "x", "y": "y", "z": "z"} | dict.fromkeys(
    "visibility vis v confidence conf c score s likelihood probability prob p".split(), "c"
)
_FILLERS = set("landmark landmarks lm keypoint keypoints kp kpt kpts joint point pose".split())
_COUNTING = set("id idx index no nr num number count name".split())
_ROLES = {  # a title, less the words above; where two columns have one role, the earlier here wins
    "frame": "frame frames framenumber frameid image img",
    "time": "time timestamp t ts elapsed elapsedtime datetime frametime",
    "person": "track tracker tracking trackid person personid player body skeleton pid tid object",
    "joint": "landmark keypoint joint bodypart part point kp kpt lm",
    "label": "label class action activity exercise category target asana pose",
    "take": "take clip video sequence seq file filename source",
}
_FEWEST_JOINTS = 4


@dataclass
class Columns:
    """
    Attributes:
        roles: the column of each of frame, time, person, joint, label and take that there is.
        bodies: a wide table's columns for each joint; several where a row holds several people.
        lone: a long table's columns, whose row is one joint.
        seconds: in a unit of the time column, if its title says.
    """

    roles: dict[str, int] = field(default_factory=dict)
    bodies: list[dict[Joint, Axes]] = field(default_factory=list)
    lone: Axes = field(default_factory=dict)
    seconds: float | None = None


def read_titles(titles: Sequence[str], names: JointNames) -> Columns:
    columns = Columns()
    named: dict[tuple[str, ...], dict[Joint, Axes]] = defaultdict(lambda: defaultdict(dict))
    numbered: dict[tuple[str, ...], dict[Joint, Axes]] = defaultdict(lambda: defaultdict(dict))
    ranks: dict[str, int] = {}
    for place, title in enumerate(titles):
        words = words_of(title)
        if found := _role(words):
            role, rank = found
            if rank < ranks.get(role, rank + 1):
                ranks[role], columns.roles[role] = rank, place
            continue
        axis, words = _without_axis(words)
        if not axis:
            continue
        joint, rest = names.find(words)
        numbers = [word for word in words if word.isdecimal()]
        if joint:
            named[tuple(word for word in rest if word not in _FILLERS)][joint].setdefault(
                axis, place
            )
        if numbers:
            words.reverse()
            words.remove(numbers[-1])
            numbered[tuple(words)][int(numbers[-1])].setdefault(axis, place)
        elif not set(words) - _FILLERS - {"px", "pixel", "norm", "normalized", "coord", "m"}:
            columns.lone.setdefault(axis, place)
    if "time" in columns.roles:
        units = (SECONDS_IN.get(word) for word in words_of(titles[columns.roles["time"]]))
        columns.seconds = next(filter(None, units), None)
    columns.bodies = _bodies(named) or _bodies(numbered)
    if columns.bodies or not {"x", "y"} <= columns.lone.keys():
        columns.lone = {}
    return columns


def _role(words: list[str]) -> tuple[str, int] | None:
    """The role that a title names, and how far down the list of that role's titles it is."""
    if words in (["id"], ["idx"]):
        return "person", len(_ROLES["person"])
    if words == ["name"]:
        return "joint", len(_ROLES["joint"])
    title = "".join(word for word in words if word not in _COUNTING)
    untimed = "".join(word for word in words if word not in SECONDS_IN and word != "in")
    if words and not untimed and words != ["s"]:
        return "time", 0
    for role, titles in _ROLES.items():
        if (wanted := untimed if role == "time" else title) in titles.split():
            # A name says more than a number does.
            return role, 2 * titles.split().index(wanted) + (words[-1] in _COUNTING - {"name"})
    return None


def _without_axis(words: list[str]) -> tuple[str | None, list[str]]:
    """A coordinate comes before a word for confidence, which in `p1_nose_x` is a person."""
    places = [place for place, word in enumerate(words) if word in _AXES]
    if not places:
        return None, words
    place = max(places, key=lambda place: (words[place] in "xyz", place))
    return _AXES[words[place]], words[:place] + words[place + 1 :]


def _bodies(groups: dict[tuple[str, ...], dict[Joint, Axes]]) -> list[dict[Joint, Axes]]:
    """`groups` are the joints by the other words of their titles, such as `world` or `person 2`."""
    everything: dict[Joint, Axes] = defaultdict(dict)
    for joints in groups.values():
        for joint, axes in joints.items():
            everything[joint] |= axes
    count = sum(len(axes) for joints in groups.values() for axes in joints.values())
    if count == sum(map(len, everything.values())):
        groups = {(): everything}  # nothing is there twice, so the other words tell nothing apart
    placed = {
        words: {joint: axes for joint, axes in joints.items() if axes.keys() & {"x", "y"}}
        for words, joints in groups.items()
    }
    placed = {words: joints for words, joints in placed.items() if len(joints) >= _FEWEST_JOINTS}
    if plain := [joints for words, joints in placed.items() if set(words) <= _FILLERS]:
        return plain[:1]
    if len(placed) > 1 and not all(any(map(str.isdecimal, words)) for words in placed):
        kinds = " and ".join(" ".join(words) for words in placed)
        raise InputError(f"it has several sets of joints ({kinds}); keep the columns of one")
    return list(placed.values())
