"""Write the trained matrices as the GGUF adapter that llama.cpp loads, and read them back."""

from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch

from agentlab.servers.builtin.convert import gguf_name, reordered
from training.network import ALPHA, Lora

_ROWS = "training.rows"  # the ids of the rows that it has learnt from


def write(model: Any, learnt: list[str], target: Path) -> None:
    config = model.config.to_dict()
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, ALPHA)
    writer.add_array(_ROWS, learnt)
    for name, module in model.named_modules():
        if isinstance(module, Lora):
            a, b = (each.detach().half().numpy() for each in (module.a, module.b))
            writer.add_tensor(f"{gguf_name(name, config)}.lora_a", a)
            writer.add_tensor(f"{gguf_name(name, config)}.lora_b", reordered(name, b, config))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def read(model: Any, source: Path) -> list[str]:
    """Put an adapter's matrices into the model, and return the rows that it has learnt from."""
    config, file = model.config.to_dict(), gguf.GGUFReader(source)
    saved = {each.name: torch.tensor(each.data, dtype=torch.float32) for each in file.tensors}
    for name, module in model.named_modules():
        if isinstance(module, Lora):
            a, b = (saved.get(f"{gguf_name(name, config)}.lora_{each}") for each in "ab")
            if a is None or b is None or (a.shape, b.shape) != (module.a.shape, module.b.shape):
                raise SystemExit(f"{source} is for another model. Give the --size that made it.")
            order = reordered(name, np.arange(len(b))[:, None], config)[:, 0]
            module.a.data, module.b.data = a, b[order.argsort()]
    return list(file.fields[_ROWS].contents())
