"""A run's report and an evaluation, as lines for people."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from stgcn_app.models.spec import ModelSpec

if TYPE_CHECKING:
    from stgcn_app.training.report import Report

_LISTED, _NAMED_CLASSES = 5, 40


def describe_run(spec: ModelSpec, report: "Report") -> Iterator[str]:
    if len(spec.classes) <= _NAMED_CLASSES:
        yield f"Classes: {', '.join(spec.classes)}"
    for role, names in (("Resting", spec.resting), ("Urgent", spec.urgent)):
        if names:
            yield f"{role}: {', '.join(names)}"
    if report.validation:
        held_out = "other people's or groups'" if report.by_group else "held-out"
        method = f", by {report.folds}-fold cross-validation" if report.folds else ""
        yield f"Validation: {report.validation} {held_out} clips{method}"
    elif not report.test:
        yield "Validation: none, as no class has a new clip to spare"
    if report.test:
        yield f"Test split: {report.test} clips"
    for one in report.confusions[:_LISTED]:
        yield f"Confused: {one.count} of {one.of} {one.label} taken for {one.predicted}"
    for doubt in report.doubtful[:_LISTED]:
        looks = f"looks like {doubt.predicted} ({doubt.score:.0%}), not {doubt.label}"
        yield f"Mislabelled? {doubt.clip} {looks}"
    for new, old in report.resemblances.items():
        others = " and ".join(old)
        yield f"Alike: {new} may be said for {others}; takes of {others} would tell them apart"
    if max(len(report.confusions), len(report.doubtful)) > _LISTED:
        yield "More are listed in the run's report.json"


def describe_evaluation(summary: Mapping[str, Any]) -> Iterator[str]:
    yield (
        f"Top-1 {summary['accuracy']:.1%}, top-5 {summary['top5']:.1%}, mean of classes "
        f"{summary['mean_class_accuracy']:.1%}, on {summary['count']} clips"
        + (f" ({summary['protocol']})" if summary["protocol"] else "")
    )
    if twins := summary.get("repeated_in_training"):
        yield f"{twins} repeat a training clip; without them {summary['accuracy_on_new']:.1%}"
    for why, count in summary["left_out"].items():
        if count:
            yield f"Left out, {why.replace('_', ' ')}: {count}"
    for name in ("future_error", "last_pose_error"):
        if name in summary:
            yield f"{name.replace('_', ' ').capitalize()}: {summary[name]:.3f} bone lengths"
    if "segment_f1" in summary:
        yield from _describe_timelines(summary)
    yield ""
    for name, figures in summary["classes"].items():
        yield f"{figures['accuracy']:7.1%} of {figures['count']:<5} {name}"
    yield from ["", "Worst mistakes"] * bool(summary["worst"])
    for one in summary["worst"]:
        yield f"{one['score']:7.0%} {one['predicted']}, not {one['label']}: {one['clip']}"


def _describe_timelines(summary: Mapping[str, Any]) -> Iterator[str]:
    if summary["segment_f1"] is not None:
        counts = "{matched} of {labelled} labelled segments matched, {found} found"
        yield (
            f"Segment F1 {summary['segment_f1']:.2f} in {60 * summary['hours']:.1f} minutes: "
            + counts.format(**summary["segments"])
        )
    if files := summary["files_trained_on"]:
        yield f"Files left out of the timelines, as the model learnt from them: {files}"
    for name, tally in summary["urgent"].items():
        yield f"{name}: " + (
            "{misses} of {labelled} missed ({misses_per_hour:.1f} an hour), "
            "{false_alarms} false alarms ({false_alarms_per_hour:.1f} an hour)"
        ).format(**tally)
