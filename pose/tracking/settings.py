"""The thresholds of tracking. A radius is that of the region around a person, about 1.1 m."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FollowingSettings:
    """Keeping hold of people from frame to frame, and accepting newcomers."""

    max_people: int = 8  # each costs a pass of the estimator in every frame

    # Estimators see figures in furniture, but are seldom sure of them. Levels of presence:
    doubted: float = 0.8  # enough to go on following, and for the first person in view
    trusted: float = 0.93  # enough for a further person, and to be waited for when lost
    certain: float = 0.9995  # enough with no detector's word, or in front of someone else
    trust_memory: float = 0.75  # share of the old mean of presence that each frame keeps

    patience_seconds: float = 1.25  # of looking where somebody vanished
    coasting_seconds: float = 0.4  # the longest that they are taken to keep their speed
    new_speed_share: float = 0.5  # the two shares add up to under 1, so that noise dies down
    old_speed_share: float = 0.3

    aims: int = 2  # the most measurements of a known person in a frame
    newcomer_aims: int = 3  # a search frames them worse than their last pose does
    reaim_radii: float = 0.25  # a region further off than this is measured again
    min_radius_pixels: float = 12  # any smaller holds no pose
    max_radius_pictures: float = 8  # any larger is the estimator running away
    faceless_radius_pixels: float = 70  # the detector cannot see a smaller person's face
    search_side_pixels: int = 448  # twice the detector's input
    paint_margin_radii: float = 0.2  # covers the clothes of someone who is painted out

    # How near two regions are, in radii, when they hold the same person:
    size_weight: float = 0.7  # size and turn jitter more than place, so they count less
    suspect_radii: float = 0.3  # a search's suspect and somebody known
    next_frame_radii: float = 0.5  # somebody in one frame and in the next
    returned_radii: float = 1.0  # a newcomer and somebody who was being waited for

    # When two skeletons are one person, in diagonals of the box around head and trunk:
    same_head: float = 0.15
    same_core: float = 0.3
    outline_margin_radii: float = 0.1  # a doubtful figure this near another is a part of them

    # Joints that move less than this can be interpolated across a skipped frame.
    jitter_radii: float = 0.02
    slow_radii_a_second: float = 0.35
    skipped_seconds: float = 0.15  # at 10 frames a second, every other frame


@dataclass(frozen=True)
class SearchSettings:
    """When and where to look for newcomers. A search costs about as much as one person."""

    rate: float = 2  # searches a second while somebody is in view; with nobody, every frame
    calm_every: int = 4  # where nothing stirs, only one in so many of those is made
    opening_seconds: float = 2  # a shot begins with a thorough search
    opening_rate: float = 5
    part_share: float = 0.57  # of the picture's long side, so that its parts overlap
    part_seconds: float = 2  # stretches that start this far apart begin at different parts

    thumbnail_pixels: int = 120  # movement is looked for at this size
    stir_levels: int = 14  # of 255; less is noise
    stir_pixels: int = 12  # of the thumbnail; fewer are noise too
    joining_pixels: int = 5  # changes this near are one thing
    stir_reach: float = 0.75  # of the moving thing's size, to each side of it
    least_reach: float = 0.2  # of the picture, for a moving hand has a body beside it
    stir_radius: float = 0.7  # of the moving thing's size, if it is a whole person


@dataclass(frozen=True)
class IdentitySettings:
    """Who is who, and who is a person at all. A height is the person's own."""

    memory_seconds: float = 3.0  # someone unseen for longer comes back under a new id
    height_radii: float = 1.6

    # A sighting is somebody known if these errors, each over its limit, add in squares to under 1.
    reach_heights: float = 0.5
    reach_heights_a_second: float = 0.6  # the longer unseen, the further they may be
    max_reach_heights: float = 1.0
    coasting_seconds: float = 1.0  # the longest that they are taken to keep their speed
    max_growth: float = 4  # times their size
    next_frame_seconds: float = 0.25  # so soon, place is nearly proof enough
    next_frame_colour: float = 0.7  # difference in clothes, from 0 to 1
    later_colour: float = 0.35  # after a gap, clothes must agree
    unknown_colour: float = 0.1  # the difference assumed where clothes cannot be seen
    speed_seconds: float = 0.3  # over which speed is averaged
    colour_seconds: float = 1.0  # and colour

    # Clarity is the log-odds of presence. Clear people reach 6 to 9. Figures seen in furniture and
    # tiny, blurred people both reach 2 to 5; those must last, and not be much fainter than others.
    clear: float = 5.4
    clear_evidence: float = 0.6  # clarity above `clear`, times seconds, that proves a person
    faint: float = 3.3
    lasting_seconds: float = 3.5
    much_fainter: float = 4.7
    larger: float = 1.25  # times the clearest person's size; then it should be about as clear
    much_fainter_if_larger: float = 2.5
    travel_heights: float = 0.6  # furniture does not move this far
    travel_clarity: float = 0.6  # so travel is worth this much
    tiny_pixels: float = 110  # a shorter person is faint for a reason
    tiny_faint: float = 2.2
    tiny_lasting_seconds: float = 1.0
    sighting_seconds: float = 0.2  # the most that a sighting counts for, unless frames are rarer

    # With hindsight, this share of a short shot is lasting enough, if it is no mere instant.
    shot_share: float = 0.25
    instant_seconds: float = 0.5
    # Estimators can be sure of a head and shoulders in a hand that reaches in. So a figure with no
    # hips in view for this share of its time must last too.
    hipless_share: float = 0.5


@dataclass(frozen=True)
class TrackingSettings:
    stretch_frames: int = 40  # from one fresh search to the next; 4 s keep a thread busy
    following: FollowingSettings = FollowingSettings()
    search: SearchSettings = SearchSettings()
    identity: IdentitySettings = IdentitySettings()
