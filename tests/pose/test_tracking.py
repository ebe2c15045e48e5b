"""Tracking, on an estimator that follows a script. Each person is a square of one colour."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pose.estimators import Pose, Region
from pose.layouts import COCO_17
from pose.tracking.identities import IdAssigner
from pose.tracking.sightings import Sighting
from pose.tracking.tracker import LookAhead, PeopleTracker
from pose.video import Frame
from pose.video.cuts import CutDetector
from pose.video.exposure import brightened

RADIUS, WALL = 80, 150


@dataclass(frozen=True)
class Figure:
    x: float
    presence: float = 0.9999
    shows_face: bool = True  # which the search needs


def picture(*figures, wall=WALL):
    """The script is in the pixels: red marks a figure, green its face, and blue its presence."""
    image = np.full((300, 900, 3), wall, np.uint8)
    for figure in figures:
        doubt = round(-20 * np.log(1 - figure.presence))
        left = round(figure.x) - 10
        image[140:160, left : left + 20] = 255, 255 * figure.shows_face, doubt
    return image


class Scripted:
    layout = COCO_17

    def __init__(self):
        self.searches = 0

    def search(self, image):
        self.searches += 1
        faces = (image[..., 0] > 250) & (image[..., 1] > 250)
        columns = np.flatnonzero(faces.any(0))
        groups = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1) if len(columns) else []
        y = np.flatnonzero(faces.any(1)).mean() if groups else 0
        return [region(group.mean(), y, RADIUS * len(group) / 20) for group in groups]

    def measure(self, image, aim):
        columns = np.flatnonzero(image[150, :, 0] == 255)
        near = columns[np.abs(columns - aim.centre[0]) < 0.6 * aim.radius]
        if not len(near):
            return None
        found = region(near.mean() + 0.5, 150, RADIUS)
        joints = COCO_17.rest_pose() * RADIUS + found.centre
        presence = 1 - np.exp(image[150, near[0], 2] / -20)
        return Pose(COCO_17, joints, np.ones(17, "f4"), found, presence)


def region(x, y, radius):
    return Region(np.float32([x, y]), np.float32([0, -radius]))


def track(images, rate=10, threads=0, skips=False, estimator=None):
    """For each believed id, the times at which it was seen."""
    with ThreadPoolExecutor(threads or 1) as pool:
        look_ahead = LookAhead(pool, threads) if threads else None
        tracker, frames = PeopleTracker(estimator or Scripted(), look_ahead, skips), []
        for index, image in enumerate(images):
            frames += tracker.push(Frame(index / rate, image))
        frames += tracker.finish(len(images) / rate)
    people = {}
    for frame in frames:
        for identity in frame.people:
            if identity.believed_with_hindsight:
                people.setdefault(identity.id, []).append(round(frame.time, 2))
    return list(people.values())


@pytest.mark.parametrize("threads", [0, 1, 3])
def test_someone_who_turns_away_is_still_followed(threads):
    images = [picture(Figure(100 + 6 * i, shows_face=i < 5)) for i in range(100)]
    assert list(map(len, track(images, threads=threads))) == [100]


@pytest.mark.parametrize(("hidden", "frames"), [(10, 30), (15, 10)])
def test_someone_lost_is_waited_for_only_a_while(hidden, frames):
    hiding, back = picture(Figure(300, shows_face=False)), picture(Figure(300, 0.999, False))
    hiding[..., 0] = hiding[..., 0].clip(max=254)  # unseen by the estimator, though nothing stirs
    (times,) = track([picture(Figure(300))] * 10 + [hiding] * hidden + [back] * 20)
    assert len(times) == frames


def test_a_newcomer_is_found_soon_and_with_look_ahead_from_their_first_frame():
    images = [picture(Figure(100))] * 22 + [picture(Figure(100), Figure(700))] * 17
    assert 2.2 < track(images)[1][0] <= 2.7
    assert track(images, threads=2)[1][0] == 2.2


def test_a_camera_is_given_the_same_looks_as_a_file():
    """Estimators are chaotic on hard footage, so any other aim can end in another pose."""
    places = [100 + 8 * min(i, 30) + 8 * max(i - 70, 0) for i in range(120)]
    looks = []
    for threads in (0, 1):
        estimator, aims = Scripted(), []
        estimator.measure = lambda image, aim, aims=aims: (
            aims.append(aim.centre.tolist()) or Scripted().measure(image, aim)
        )
        times = track([picture(Figure(x)) for x in places], 10, threads, True, estimator)
        looks.append((times, estimator.searches, aims))
    assert looks[0] == looks[1]


def test_a_glance_follows_people_but_changes_no_track():
    tracked = []
    for glances in (False, True):
        tracker = PeopleTracker(Scripted())
        tracker.push(Frame(0, picture(Figure(100))))
        if glances:
            (joints,) = tracker.glance(Frame(0.05, picture(Figure(130)))).values()
            assert joints[0, 0] == pytest.approx(130, abs=2)
        (frame,) = tracker.push(Frame(0.1, picture(Figure(60))))
        tracked.append([joints.tolist() for joints in frame.people.values()])
    assert tracked[0] == tracked[1] != []


def test_a_calm_scene_is_seldom_searched():
    counts = []
    for seconds in (4, 24):
        track([picture(Figure(100))] * 10 * seconds, estimator=(estimator := Scripted()))
        counts.append(estimator.searches)
    assert counts[1] - counts[0] == 10 + 5 * 2  # once in 2 s, and twice as each stretch begins


def test_only_still_frames_are_skipped():
    images = [picture(Figure(100 + 10 * max(i - 20, 0))) for i in range(40)]
    (times,) = track(images, threads=1, skips=True)
    assert set(np.diff(times[1:10]).round(1)) == {0.2} and set(np.diff(times[-15:]).round(1)) == {
        0.1
    }


@pytest.mark.parametrize(("presence", "people"), [(0.9, 0), (0.99, 1)])
def test_a_faint_figure_is_no_person(presence, people):
    assert len(track([picture(Figure(300, presence))] * 60)) == people


def test_hindsight_reaches_someone_who_left_long_before_the_end():
    images = [picture(Figure(300, 0.99))] * 25 + [picture()] * 45
    assert list(map(len, track(images, threads=1))) == [25]


def test_two_frames_a_second_are_enough_to_keep_an_id():
    assert list(map(len, track([picture(Figure(100 + 30 * i)) for i in range(20)], rate=2))) == [20]


@pytest.mark.parametrize("threads", [0, 2])
def test_a_cut_starts_new_people_but_a_flash_does_not(threads):
    here, other = picture(Figure(300)), picture(Figure(300), wall=(60, 90, 200))
    assert list(map(len, track([here] * 10 + [other] * 10, threads=threads))) == [10, 10]
    assert list(map(len, track([here] * 10 + [other] * 2 + [here] * 8, threads=threads))) == [18]


def test_a_repeated_frame_in_a_pan_is_no_cut():
    blocks = np.random.default_rng(0).integers(0, 255, (12, 60, 3), np.uint8)
    wall, cuts = blocks.repeat(20, 0).repeat(20, 1), CutDetector()
    frames = [Frame(i, wall[:, x : x + 320]) for i, x in enumerate((0, 20, 40, 60, 60, 80, 100))]
    said = [is_cut for frame in frames for _, is_cut in cuts.push(frame)]
    assert said[2:] == [False] * 5


def test_only_dark_frames_are_brightened():
    lit, stage = picture(), picture(wall=0)
    stage[100:200, 400:500] = 220
    assert brightened(lit) is lit
    assert np.median(brightened(lit // 8)) > 120 and brightened(stage)[150, 450, 0] >= 220


def sighting(x):
    return Sighting(np.float32([x, 200]), 110, np.zeros((2, 3), "f4"))


@given(st.lists(st.permutations(range(4)), min_size=2, max_size=20), st.floats(-15, 15))
def test_ids_follow_people_in_whatever_order_they_are_found(orders, speed):
    assigner, seen = IdAssigner(), set()
    for frame, order in enumerate(orders):
        sightings = [sighting(300 * person + speed * frame) for person in order]
        seen |= set(zip(assigner.identify(sightings, frame / 10), order, strict=True))
    assert len(seen) == 4
