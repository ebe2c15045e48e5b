"""The stages of a run and the learning rate in each."""

import math
from dataclasses import dataclass
from enum import StrEnum


class Stage(StrEnum):
    LINKS = "links"  # AS-GCN's link encoder alone
    FIT = "fit"  # with the validation clips held out
    REFIT = "refit"  # with them too, once they have given the score and the threshold


@dataclass(frozen=True)
class Schedule:
    """Epochs in each stage. Every stage warms up and then follows a cosine down to zero."""

    link_epochs: int
    fit_epochs: int
    refit_epochs: int
    learning_rate: float
    weight_decay: float = 0.05

    @property
    def epochs(self) -> int:
        return self.link_epochs + self.fit_epochs + self.refit_epochs

    def stage(self, epoch: float) -> Stage:
        if epoch < self.link_epochs:
            return Stage.LINKS
        return Stage.FIT if epoch < self.link_epochs + self.fit_epochs else Stage.REFIT

    def rate(self, epoch: float) -> float:
        """The learning rate at a fractional epoch."""
        start, length, peak = {
            Stage.LINKS: (0, self.link_epochs, 1.0),
            Stage.FIT: (self.link_epochs, self.fit_epochs, 1.0),
            Stage.REFIT: (self.link_epochs + self.fit_epochs, self.refit_epochs, 0.7),
        }[self.stage(epoch)]
        done = (epoch - start) / length
        return self.learning_rate * peak * min(1, done / 0.05) * (1 + math.cos(math.pi * done)) / 2
