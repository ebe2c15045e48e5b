"""What a run found out about the model that it saved."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from stgcn_app.data.names import UNKNOWN
from stgcn_app.training.evaluation import Answer

_SURE = 0.7  # score of another class, from which a label is doubted


@dataclass(frozen=True)
class Figure:
    right: int
    count: int

    @classmethod
    def of(cls, answers: Sequence[Answer]) -> Self | None:
        return cls(sum(a.predicted == a.label for a in answers), len(answers)) if answers else None

    def __str__(self) -> str:
        return f"{self.right / self.count:.1%} of {self.count}"


@dataclass(frozen=True)
class Confusion:
    label: str
    predicted: str
    count: int
    of: int  # clips with that label


@dataclass(frozen=True)
class Report:
    """
    Attributes:
        validation: on held-out clips: by the saved model, or by `folds` models made as it was.
        by_group: whether whole people, or else files, were held out.
        test: the saved model's figure on the test split, where there is one.
        doubtful: held-out clips that look like another class, though their own is mostly right.
        resemblances: for an added class, the old ones that it is so like that it may replace them.
    """

    validation: Figure | None = None
    folds: int = 0
    by_group: bool = False
    test: Figure | None = None
    confusions: list[Confusion] = field(default_factory=list)
    doubtful: list[Answer] = field(default_factory=list)
    resemblances: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, held_out: Sequence[Answer], folds: int, by_group: bool, tested: Sequence[Answer]
    ) -> Self:
        answers = held_out or tested
        totals = Counter(answer.label for answer in answers)
        pairs = Counter((answer.label, answer.predicted) for answer in answers)
        confusions = [
            Confusion(label, predicted, count, totals[label])
            for (label, predicted), count in pairs.most_common()
            if label != predicted
        ]
        doubtful = [
            answer
            for answer in sorted(held_out, key=lambda answer: -answer.score)
            if answer.predicted not in (answer.label, UNKNOWN)
            and answer.score >= _SURE
            and 2 * pairs[answer.label, answer.label] >= totals[answer.label] - 1 > 0
        ]
        return cls(Figure.of(held_out), folds, by_group, Figure.of(tested), confusions, doubtful)
