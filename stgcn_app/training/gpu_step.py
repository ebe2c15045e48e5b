"""A training step that a GPU replays as one CUDA graph, compiled first where that pays.

A step is hundreds of small kernels, and Python takes longer to launch them than a GPU takes to
run them. A recording launches them all at once, and compiling fuses them into fewer.
"""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn

from stgcn_app.models.blocks import Block
from stgcn_app.training.settings import StepForm

Objective = Callable[..., Tensor]  # from a batch's tensors to its loss

_WARM_UP_STEPS = 2  # before a recording: they choose kernels and fill the optimiser's state
_WORTH_COMPILING = 240.0  # seconds of steps left; compiling takes a minute and saves a quarter


class Replay:
    """Calls `step` the first few times, and from then on replays a recording of its kernels.

    Every call must bring tensors of the same shapes. The result holds until the next call.
    """

    def __init__(self, step: Callable[[Sequence[Tensor]], Tensor]) -> None:
        self.step, self.calls = step, 0
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        self.seconds = 0.0  # that a replay takes, once one has been timed

    def __call__(self, tensors: Sequence[Tensor]) -> Tensor:
        self.calls += 1
        if self.calls <= _WARM_UP_STEPS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                result = self.step(tensors)
            torch.cuda.synchronize()
            return result
        if self.calls == _WARM_UP_STEPS + 1:
            self.inputs = [tensor.clone() for tensor in tensors]
            # Other threads, such as a loader's, may go on using the GPU meanwhile.
            with torch.cuda.graph(
                self.graph, stream=self.stream, capture_error_mode="thread_local"
            ):
                self.result = self.step(self.inputs)
        for recorded, tensor in zip(self.inputs, tensors, strict=True):
            recorded.copy_(tensor)
        if self.calls == _WARM_UP_STEPS + 2:  # the first replay also loads the recording
            self._timed_replay()
        else:
            self.graph.replay()
        return self.result

    def _timed_replay(self) -> None:
        torch.cuda.synchronize()
        began = time.perf_counter()
        self.graph.replay()
        torch.cuda.synchronize()
        self.seconds = time.perf_counter() - began


def with_compiled_blocks(objective: Objective, network: nn.Module) -> Objective:
    """Blocks of one shape share their kernels, so they compile sooner than a whole step.

    Outside the objective they stay as they are, or validation would compile them again.
    """
    blocks = [module for module in network.modules() if isinstance(module, Block)]
    forward = torch.compile(Block.forward, dynamic=False)

    def compiled(*tensors: Tensor) -> Tensor:
        with ExitStack() as stack:
            stack.enter_context(torch._dynamo.config.patch(recompile_limit=2 * len(blocks)))
            for block in blocks:
                vars(block)["forward"] = partial(forward, block)
                stack.callback(vars(block).pop, "forward")
            return objective(*tensors)

    return compiled


class GpuStep:
    """Maps a batch's tensors to its loss, and updates the weights.

    Args:
        update: takes one step down an objective, on the given tensors.
        network: the one that the objective runs.
        steps: how many times this will be called.
    """

    def __init__(
        self,
        update: Callable[[Objective, Sequence[Tensor]], Tensor],
        objective: Objective,
        network: nn.Module,
        steps: int,
        form: StepForm,
    ) -> None:
        self.update, self.objective, self.steps, self.form = update, objective, steps, form
        self.network = network
        self.replay = Replay(partial(update, objective))

    def __call__(self, tensors: Sequence[Tensor]) -> Tensor:
        is_long = self.replay.seconds * self.steps > _WORTH_COMPILING
        if self.form == "compile" or (self.form == "auto" and is_long):
            self.form = "replay"
            try:
                compiled = with_compiled_blocks(self.objective, self.network)
                self.replay = Replay(partial(self.update, compiled))
                return self.replay(tensors)
            except RuntimeError as error:  # Triton, or the C compiler that it needs, may be absent
                cause = str(error).strip().partition("\n")[0]
                logging.getLogger(__name__).warning("Training goes on uncompiled: %s", cause)
                self.replay = Replay(partial(self.update, self.objective))
        return self.replay(tensors)
