"""Write the trained matrices as the GGUF adapter that llama.cpp loads beside the model."""

from pathlib import Path
from typing import Any

import gguf

from agentlab.servers.builtin.convert import gguf_name, reordered
from training.network import ALPHA, Lora


def write(model: Any, target: Path) -> None:
    config = model.config.to_dict()
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, ALPHA)
    for name, module in model.named_modules():
        if isinstance(module, Lora):
            a, b = (each.detach().half().numpy() for each in (module.a, module.b))
            writer.add_tensor(f"{gguf_name(name, config)}.lora_a", a)
            writer.add_tensor(f"{gguf_name(name, config)}.lora_b", reordered(name, b, config))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
