"""Load a model with transformers, and draw tokens from it. Only this file imports torch."""

import queue
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
import transformers

from agentlab.errors import LLMError

# One worker, so that requests take turns: two at once would only double the memory.
_worker = ThreadPoolExecutor(max_workers=1)


class Engine:
    def __init__(self, name: str, folder: Path) -> None:
        device, dtype = _device_and_dtype()
        self.about = f"{device}, {dtype}"
        print(f"Loading {name} ({self.about}).", file=sys.stderr)
        safely = {"local_files_only": True, "trust_remote_code": False}
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
            self._model = transformers.AutoModelForCausalLM.from_pretrained(
                folder, dtype=getattr(torch, dtype), use_safetensors=True, **safely
            ).to(device)
        except Exception as error:  # each of the libraries below has errors of its own
            raise LLMError(_why_not(name, folder, error)) from None
        config = self._model.config.get_text_config()
        self.context: int = getattr(config, "max_position_embeddings", None) or sys.maxsize
        ends = self._model.generation_config.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        self.end_tokens: set[int] = {*ends, self.tokenizer.eos_token_id} - {None}

    def generate(
        self,
        prompt: list[int],
        limit: int,
        temperature: float | None,
        top_p: float | None,
        unwanted: Callable[[], bool],
    ) -> Iterator[int]:
        """Yield tokens, up to an end token, `limit` of them, or until `unwanted()` is true."""
        tokens: queue.SimpleQueue[int | None] = queue.SimpleQueue()

        def after_each_token(so_far: Any, scores: Any, **_: Any) -> bool:
            tokens.put(int(so_far[0, -1]))
            return unwanted()

        def run() -> None:
            if unwanted():  # the client left while it waited for its turn
                return
            ids = torch.tensor([prompt], device=self._model.device)
            self._model.generate(
                ids,
                attention_mask=torch.ones_like(ids),
                max_new_tokens=limit,
                eos_token_id=sorted(self.end_tokens) or None,
                pad_token_id=min(self.end_tokens, default=0),
                stopping_criteria=transformers.StoppingCriteriaList([after_each_token]),
                **self._sampling(temperature, top_p),
            )

        job = _worker.submit(run)
        job.add_done_callback(lambda _: tokens.put(None))
        while (token := tokens.get()) is not None:
            yield token
        job.result()  # raises whatever went wrong in there

    def _sampling(self, temperature: float | None, top_p: float | None) -> dict[str, Any]:
        if temperature is None and top_p is None:
            return {}  # as the model's makers set it
        if temperature is not None and temperature < 1e-4:  # dividing by less overflows
            return {"do_sample": False}
        asked = {"temperature": temperature, "top_p": top_p}
        # Unless told otherwise, transformers also keeps to the 50 likeliest tokens.
        sampling = {"do_sample": True, "top_k": self._model.generation_config.top_k or 0}
        return sampling | {name: float(value) for name, value in asked.items() if value is not None}


def _device_and_dtype() -> tuple[str, str]:
    if torch.cuda.is_available():
        return "cuda", "bfloat16" if torch.cuda.is_bf16_supported() else "float16"
    if torch.backends.mps.is_available():
        return "mps", "bfloat16" if torch.backends.mps.is_macos_or_newer(14, 0) else "float16"
    return "cpu", "bfloat16"  # float32 would take 12 GB for a 3B model


def _why_not(name: str, folder: Path, error: Exception) -> str:
    if "trust_remote_code" in str(error):
        return f"{name} needs code of its own, which agentlab never runs. Choose another model."
    return (
        f"transformers cannot load {name}. If memory is short, close other programs or choose a "
        "smaller model. If the model is new, run `pip install -U transformers`. If its files are "
        f"damaged, get them again: they are in {folder}.\nDetails: {str(error)[:600]}"
    )
