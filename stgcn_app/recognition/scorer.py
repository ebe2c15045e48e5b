"""Runs a network on windows of joints."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from stgcn_app.data.features import Features
from stgcn_app.models.checkpoint import Checkpoint
from stgcn_app.models.links import link_strengths
from stgcn_app.models.network import frame_logits

Windows = NDArray[np.float32]  # (N, M, T, V, C + 1), as `Inputs.adapt` gives them


class Scorer(nn.Module):
    """Maps windows to (N, T, classes) calibrated probabilities."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self._spec = checkpoint.spec
        self._network = checkpoint.network()
        self._features = Features(self._spec.inputs)
        self.eval().requires_grad_(False)

    def forward(self, windows: Tensor) -> Tensor:
        return (self._frame_logits(self._features(windows)) / self._spec.temperature).softmax(-1)

    @torch.inference_mode()
    def scores(self, windows: Windows) -> NDArray[np.float32]:
        return self(torch.from_numpy(windows)).numpy()

    def responses(self, windows: Windows) -> NDArray[np.float32]:
        """(N, T, V) how much the first person's joints matter to the best class of each frame.

        It is the size of gradient times input, the input taken from its mean in training.
        """
        features = self._features(torch.from_numpy(windows)).requires_grad_()
        logits = self._frame_logits(features)
        (logits.amax(-1) - logits.mean(-1)).sum().backward()
        assert features.grad is not None
        usual = self._network.input_norm.running_mean
        assert usual is not None
        change = features.detach() - usual.view(features.shape[3:])
        return (features.grad * change).abs().sum(-1)[:, 0].numpy()

    @torch.inference_mode()
    def links(self, windows: Windows) -> NDArray[np.float32]:
        """(N, T, V, V) strength of the first person's actional links; zeros for an ST-GCN."""
        count, people, frames, joints, _ = windows.shape
        strengths = torch.zeros(count, joints, joints)
        if self._network.link_encoder:
            logits = self._network.link_logits(self._features(torch.from_numpy(windows)))
            strengths = link_strengths(logits)[::people].sum(1)
        return strengths[:, None].expand(-1, frames, -1, -1).numpy()

    def _frame_logits(self, features: Tensor) -> Tensor:
        logits = frame_logits(self._network(features), self._spec.inputs)
        return logits.expand(-1, features.shape[2], -1)
