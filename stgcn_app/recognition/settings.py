"""The thresholds between scores and labels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TimelineSettings:
    """For files and live sources alike."""

    absence_seconds: float = 1.25  # the two sides of a longer gap are judged apart

    # Log-odds, summed over seconds, that a change of label must earn. People seldom go straight
    # from one action to another, so that costs more than to or from rest, or into something urgent.
    switch_cost: float = 0.6
    action_switch_cost: float = 1.2
    score_floor: float = 0.02  # added to every score, so that no single frame rules a label out
    pause_seconds: float = 2.0  # a shorter rest between two bouts of one action belongs to it

    # An urgent class, such as a fall, is reported only with all three of these:
    alarm_score: float = 0.75  # at some moment
    alarm_seconds: float = 0.45  # a fall takes longer; a glitch in the poses does not
    alarm_stay_seconds: float = 1.25  # in view; poses are at their worst as people come and go

    # With frames further apart than the first, the result has a warning; than the second, no label.
    doubtful_spacing_seconds: float = 0.3
    blind_spacing_seconds: float = 0.75

    unknown_share: float = 0.25  # of the main person's time, from which `unknown` labels a video


@dataclass(frozen=True)
class LiveSettings:
    """What stands in for hindsight."""

    scoring_seconds: float = 0.19  # between looks at a person's last window: five a second
    warm_up_seconds: float = 0.55  # of movement, before the first look
    # Until someone has been in view this long, their label stays as it is, and a first one must
    # reach this score.
    settling_seconds: float = 1.0
    early_score: float = 0.7
    # The newest frames are scored with little after them, and lying down begins like falling. So
    # they count towards an alarm with this much less score, which falls to nothing as they age.
    alarm_doubt: float = 0.3
    doubt_seconds: float = 2.5
