"""The names of the ways to split a joint's neighbours into subsets. Needs no torch."""

from enum import StrEnum


class Partition(StrEnum):
    UNIFORM = "uniform"  # all together
    DISTANCE = "distance"  # the joint itself; its neighbours
    SPATIAL = "spatial"  # root, centripetal, centrifugal, by distance to the gravity centre
    SPATIAL_JOINT = "spatial-joint"  # the same, by hops to the layout's centre joint
