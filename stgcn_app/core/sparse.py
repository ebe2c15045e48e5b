"""A sparse matrix that multiplies quickly in both directions of backpropagation."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class SparseMatrix:
    """Keeps its transpose, which torch would otherwise rebuild in every backward pass."""

    rows: Tensor  # CSR
    columns: Tensor  # CSR of the transpose
    order: Tensor  # the place in `rows` of each value of `columns`

    @classmethod
    def of(cls, matrix: Tensor) -> Self:
        matrix = matrix.to_sparse().coalesce()
        order = matrix.indices()[1].argsort(stable=True)
        with warnings.catch_warnings(action="ignore"):  # that CSR is in beta
            return cls(matrix.to_sparse_csr(), matrix.t().coalesce().to_sparse_csr(), order)

    def dropout(self, rate: float) -> Self:
        values = self.rows.values()
        values = values * (torch.rand_like(values) >= rate) / (1 - rate)
        return type(self)(
            _refilled(self.rows, values), _refilled(self.columns, values[self.order]), self.order
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(self, dense)


def _refilled(matrix: Tensor, values: Tensor) -> Tensor:
    return torch.sparse_csr_tensor(
        matrix.crow_indices(), matrix.col_indices(), values, matrix.shape, check_invariants=False
    )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: SparseMatrix, dense: Tensor) -> Tensor:
        context.matrix = matrix
        return matrix.rows @ dense

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix.columns @ gradients[0]
