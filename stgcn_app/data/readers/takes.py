"""A take is a labelled span of a video, a folder of pictures, a pose file, or keypoints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pose import InputError, Recording
from pose.layouts import BODY_15, MEDIAPIPE_33
from stgcn_app.data.clips import Clip, Listing, Skipped, Source, parsing
from stgcn_app.data.names import means_rest
from stgcn_app.data.readers.actor import find_actor
from stgcn_app.data.readers.media import Media
from stgcn_app.data.readers.spans import Span

_TOLERANCE = 1e-4  # seconds; a time in frames and the same in milliseconds cut alike
_OVERRUN = 1.0  # seconds by which a span may outlast its file before the user is told


@dataclass(frozen=True)
class Take:
    """
    Attributes:
        track: the id of the one who acts, if that is known.
        part: the name of its clip, in a file that holds several.
    """

    file_name: str
    label: str
    media: Media
    group: str | None = None
    span: Span = field(default_factory=Span)
    tested: bool | None = None
    track: int | None = None
    part: str | None = None

    @property
    def name(self) -> str:
        person = "" if self.track is None else f"person {self.track}"
        return " ".join(filter(None, [self.file_name, str(self.span), person]))


@dataclass(frozen=True)
class LabelledRecording:
    """Its takes' spans are in seconds. Those of `mixed` estimators must be brought to one layout."""

    recording: Recording
    takes: list[Take]
    mixed: bool


def source_of(title: str, takes: list[Take], listing: Listing, strays: Sequence[Skipped]) -> Source:
    def clips() -> Iterator[Clip | Skipped]:
        yield from strays
        for found in labelled_recordings(takes, listing):
            if isinstance(found, Skipped):
                yield found
            else:
                yield from (clip_of(take, found.recording, found.mixed) for take in found.takes)

    files = [file for media in dict.fromkeys(take.media for take in takes) for file in media.files]
    return Source(title, files, clips, footage=True)


def labelled_recordings(
    takes: list[Take], listing: Listing
) -> Iterator[LabelledRecording | Skipped]:
    """Each file's poses with its takes, or why a take has none."""
    by_media = defaultdict(list)
    for take in takes:
        by_media[take.media].append(take)
    videos = {media: video for media in by_media if (video := media.video(listing.hints))}
    if videos and not listing.extract:
        raise InputError(f"{listing.path}: holds videos; turn them into pose files first")
    read = {media: list(media.clips(listing.hints)) for media in by_media if media not in videos}
    tracks = [t for parts in read.values() for one in parts for t in one.recording.tracks.values()]
    forms = {(track.layout, track.positions.shape[-1]) for track in tracks}
    mixed = len(forms | ({(MEDIAPIPE_33, 2)} if videos else set())) > 1
    extracted = listing.extract(list(videos.values())) if listing.extract else iter(())
    for media, own in by_media.items():
        parts = [("", next(extracted))] if media in videos else []
        parts += [(part.name, part.recording) for part in read.get(media, ())]
        for take in own:
            if take.part not in (None, *(name for name, _ in parts)):
                raise InputError(f"{media.path}: holds no clip named '{take.part}'")
        for name, outcome in parts:
            if isinstance(outcome, InputError):
                yield from (Skipped(take.name, str(outcome), may_pass=True) for take in own)
            elif within := [take for take in own if take.part in (None, name)]:
                timed = [_timed(take, outcome, listing.hints.fps) for take in within]
                yield LabelledRecording(outcome, timed, mixed)


def clip_of(take: Take, recording: Recording, mixed: bool = False) -> Clip | Skipped:
    """The joints of the one who acts."""
    start, end = take.span.start - _TOLERANCE, take.span.end - _TOLERANCE
    tracks = [track for i, track in recording.tracks.items() if take.track in (None, i)]
    within = [track[(start <= track.times) & (track.times < end)] for track in tracks]
    if not (seen := [track for track in within if len(track)]):
        who = "nobody was" if take.track is None else f"person {take.track} was not"
        return Skipped(
            take.name, "; ".join(filter(None, [f"{who} found in it", recording.warning]))
        )
    track = find_actor(seen, at_rest=means_rest(take.label))
    if mixed:
        track = replace(track, positions=track.positions[..., :2]).to_layout(BODY_15)
    tested = {} if take.tested is None else {"standard": take.tested}
    warning = recording.warning
    if recording.duration + _OVERRUN < end < float("inf"):
        warning = warning or f"its span runs past the file's end, at {recording.duration:.1f} s"
    return Clip(take.name, take.label, track, take.group, tested, warning)


def _timed(take: Take, recording: Recording, fps: float | None) -> Take:
    with parsing(take.name):
        span = take.span.in_seconds(recording, fps)
        # With a warning, the file may have been cut short, and its other takes are still good.
        if span.start > recording.duration + _OVERRUN and not recording.warning:
            raise InputError(
                f"it starts after the file's end, at {recording.duration:.1f} s. If the times are "
                "not seconds, say so in the titles, as in 'start (ms)' or 'start frame'"
            )
    return replace(take, span=span)
