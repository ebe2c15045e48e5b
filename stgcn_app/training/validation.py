"""Which clips are held out, so that a model's figures come from clips that it has not seen."""

from collections import defaultdict

import numpy as np

from stgcn_app.data.store import ClipStore, Indices

_VALIDATION_SHARE = 0.15


def hold_out(store: ClipStore, clips: Indices, seed: int) -> Indices:
    """About 15% of `clips`, in whole groups, such that every class keeps clips to learn from.

    If no group can be spared, as with one person's takes, single clips are.
    """
    labels = np.array([store.classes.index(store.entries[clip].label) for clip in clips])
    for by_group in (True, False):
        totals = np.bincount(labels, minlength=len(store.classes))
        taken, held = np.zeros_like(totals), []
        members = _groups(store, clips, by_group)
        for group in np.random.default_rng(seed).permutation(len(members)):
            counts = np.bincount(labels[members[group]], minlength=len(totals))
            within = counts > 0
            wanted = (taken < _VALIDATION_SHARE * totals)[within].mean() >= 0.5
            if wanted and (taken + counts <= totals / 2)[within].all():
                taken += counts
                held += members[group]
        if held:
            break
    return clips[sorted(held)]


def folds(store: ClipStore, clips: Indices, most: int, seed: int) -> list[Indices]:
    """Up to `most` parts to hold out in turn, each of whole groups if most clips can then be.

    A clip is in no part if its class would be left with nothing to learn from.
    """
    labels = np.array([store.entries[clip].label for clip in clips])
    for by_group in (True, False):
        members = _groups(store, clips, by_group)
        shuffled = [members[i] for i in np.random.default_rng(seed).permutation(len(members))]
        dealt = sorted(shuffled, key=lambda places: labels[places[0]])  # spreads each class
        parts = []
        for fold in range(min(most, len(dealt))):
            held = np.isin(np.arange(len(clips)), np.concatenate(dealt[fold::most]))
            parts.append(clips[held & np.isin(labels, labels[~held])])
        if 2 * sum(map(len, parts)) >= len(clips):
            break
    return [part for part in parts if len(part)]


def is_by_group(store: ClipStore, clips: Indices, held: Indices) -> bool:
    """Whether `held` shares no person or file with the rest of `clips`, within a class."""
    kept, others = (
        {(store.entries[clip].group, store.entries[clip].label) for clip in part}
        for part in (held, np.setdiff1d(clips, held))
    )
    return all(group for group, _ in kept) and not kept & others


def _groups(store: ClipStore, clips: Indices, by_group: bool) -> list[list[int]]:
    """Places in `clips` that stay together. Copies of one clip always do."""
    groups = defaultdict(list)
    for place, clip in enumerate(clips):
        entry = store.entries[clip]
        groups[(by_group and entry.group) or entry.digest].append(place)
    return list(groups.values())
