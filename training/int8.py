"""A frozen linear layer that multiplies in 8 bits. On a recent x86 CPU, that trains faster."""

from typing import Any

import torch
from torch import Tensor, nn

# A few inputs are far larger than the rest, and would leave the others no precision. Rotating
# each 64 inputs spreads them out. Rotating the weights as well leaves the product unchanged.
_ROTATION = torch.ones(1, 1)
for _ in range(6):
    _ROTATION = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), _ROTATION)
_ROTATION /= 8  # now it is its own inverse


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.whole, scale = _rounded(_rotated(weight.float()), torch.ones(weight.shape[1]))
        self.scale = scale[:, 0]

    def forward(self, x: Tensor) -> Tensor:
        return _Product.apply(_rotated(x[0]), self.whole, self.scale)[None]


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, weight_scale: Tensor) -> Tensor:
        context.save_for_backward(weight, weight_scale)
        whole, scale = _rounded(x, torch.ones(x.shape[1]))
        return _scaled(torch._int_mm(whole, weight.T), scale, weight_scale)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        weight, weight_scale = context.saved_tensors
        whole, scale = _rounded(gradients[0].contiguous(), weight_scale)
        return _scaled(torch._int_mm(whole, weight), scale, torch.ones(weight.shape[1])), None, None


def _rotated(x: Tensor) -> Tensor:
    return (x.reshape(-1, 64) @ _ROTATION.to(x.dtype)).view(x.shape)


@torch.compile(dynamic=True)
def _rounded(x: Tensor, columns: Tensor) -> tuple[Tensor, Tensor]:
    """Return x * columns as whole numbers from -127 to 127, and each row's scale."""
    x = x * columns
    scale = x.abs().amax(dim=1, keepdim=True).clamp(min=1e-20) / 127
    return (x / scale).round().to(torch.int8), scale


@torch.compile(dynamic=True)
def _scaled(whole: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    return (whole * rows * columns).bfloat16()
