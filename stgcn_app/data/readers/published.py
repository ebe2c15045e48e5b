"""The formats of published data sets, whose clips come with their labels."""

from collections.abc import Iterator
from dataclasses import replace

from stgcn_app.data.clips import ASSUMED_RATE, Clip, Listing, Skipped, Source
from stgcn_app.data.readers import arrays, benchmarks, kinetics, ntu, pyskl

_READERS = (
    ntu.recognise,
    benchmarks.penn_action,
    benchmarks.nw_ucla,
    benchmarks.utd_mhad,
    benchmarks.msr_action3d,
    benchmarks.sbu,
    arrays.stgcn_arrays,
    arrays.ctrgcn_archive,
    pyskl.recognise,
    kinetics.recognise,
)
_TIMELESS = (benchmarks.penn_action, arrays.stgcn_arrays, arrays.ctrgcn_archive, pyskl.recognise)


def recognise(listing: Listing) -> Source | None:
    for reader in _READERS:
        if source := reader(listing):
            return _at_given_rate(source, listing) if reader in _TIMELESS else source
    return None


def _at_given_rate(source: Source, listing: Listing) -> Source:
    def clips() -> Iterator[Clip | Skipped]:
        rate, warning = listing.hints.rate()
        for clip in source.read():
            if isinstance(clip, Clip):
                sequence = replace(clip.sequence, times=clip.sequence.times * (ASSUMED_RATE / rate))
                clip = replace(clip, sequence=sequence, warning=warning)
            yield clip

    return replace(source, read=clips)
