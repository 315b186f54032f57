"""SmolLM2 with its weights frozen, and a small trainable pair of matrices beside them (LoRA)."""

from pathlib import Path
from typing import Any

import gguf
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from training.int8 import Int8Linear
from training.rows import Row

RANK, ALPHA = 16, 32
TUNED_SHARE = 2 / 3  # of the layers, from the top. Those below need no backward pass.


class Lora(nn.Module):
    """frozen(x) + B(A(x)). B starts at zero, so training starts from the untuned model."""

    def __init__(self, frozen: nn.Module, outputs: int, inputs: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.a = nn.Parameter(torch.randn(RANK, inputs) / (3 * inputs) ** 0.5)
        self.b = nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, x: Tensor) -> Tensor:
        low = functional.linear(x, self.a.to(x.dtype)) * (ALPHA / RANK)
        output: Tensor = functional.linear(low, self.b.to(x.dtype))
        return output.add_(self.frozen(x))


def load(folder: Path, int8: bool) -> Any:
    transformers.AttentionInterface.register("packed", _packed_attention)
    dtype = torch.bfloat16 if int8 else torch.float32  # most CPUs are slow at bfloat16
    model = transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, attn_implementation="packed"
    ).requires_grad_(False)
    layers = model.model.layers
    for number, layer in enumerate(layers):
        for name, linear in list(layer.named_modules()):
            if isinstance(linear, nn.Linear):
                linear.weight.copy_(_as_served(linear.weight))
                new = Int8Linear(linear.weight) if int8 else linear
                if len(layers) - number <= len(layers) * TUNED_SHARE:
                    new = Lora(new, *linear.weight.shape)
                layer.set_submodule(name, new)
    return model


def loss(model: Any, row: Row) -> Tensor:
    """Sum, over the assistant's tokens, of how surprised the model is by each."""
    tokens = torch.tensor(row.tokens)
    hidden = model.model(
        tokens[None], position_ids=torch.tensor([row.positions]), use_cache=False, cuts=row.cuts
    ).last_hidden_state[0]
    graded = torch.tensor(row.graded).nonzero()[:, 0]
    logits = model.lm_head(hidden[graded - 1]).float()
    return functional.cross_entropy(logits, tokens[graded], reduction="sum")


def _as_served(weight: Tensor) -> Tensor:
    """Round to 4 bits as the converter does, so that the adapter learns to make up for that."""
    kind = gguf.GGMLQuantizationType.Q4_0
    return torch.from_numpy(gguf.dequantize(gguf.quantize(weight.float().numpy(), kind), kind))


def _packed_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, cuts: list[int], **_: Any
) -> tuple[Tensor, None]:
    """Each dialogue in a row sees the shared opening and itself, but no other dialogue."""
    groups = module.num_key_value_groups  # so many heads share each key and value
    if groups > 1:
        key, value = key.repeat_interleave(groups, 1), value.repeat_interleave(groups, 1)
    parts = [each.tensor_split(cuts, dim=2) for each in (query * module.scaling, key, value)]
    (_, opening_key, opening_value), outputs = (each[0] for each in parts), []
    for number, (q, k, v) in enumerate(zip(*parts, strict=True)):
        if number:
            k, v = torch.cat([opening_key, k], dim=2), torch.cat([opening_value, v], dim=2)
        own, seen = q.shape[2], k.shape[2]
        future = torch.full((own, seen), -torch.inf, dtype=q.dtype).triu(seen - own + 1)
        outputs.append((q @ k.mT + future).softmax(-1) @ v)  # on a CPU, quicker than torch's own
    return torch.cat(outputs, dim=2).transpose(1, 2), None
