"""Turn texts into numbers, so that texts of like meaning can be found. Module 16 uses this."""

import secrets
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from agentlab.errors import LLMError

__all__ = ["embed"]

_MOST_TOKENS = 512  # the model knows no position after this one


def embed(texts: Iterable[str]) -> list[list[float]]:
    """Return a vector of length 1 for each text. The first call may download the model."""
    listed = list(texts)
    if isinstance(texts, str) or not all(isinstance(text, str) for text in listed):
        raise TypeError('embed takes a list of texts, such as ["one text"].')
    return [list(_vector(text)) for text in listed]


@lru_cache(maxsize=4096)
def _vector(text: str) -> tuple[float, ...]:
    reply = _model().handle_embeddings({"input": [text]})
    if "data" not in reply:
        reason = reply.get("error", reply)["message"]
        raise LLMError(
            f"Cannot embed the text that starts {text[:30]!r}: {reason}\n"
            f"The model reads {_MOST_TOKENS} tokens, or about 350 words. Cut a longer text up."
        )
    return tuple(reply["data"][0]["embedding"])


@cache
def _model() -> Any:
    """Load the model into this process. It is small enough to need no server of its own."""
    from agentlab.servers.builtin import fetch, models, runtime

    if problem := runtime.problem():
        raise LLMError(f"{problem}\n{models.USE_KEYWORDS}")
    path = fetch.pull_embedder().path

    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.embedding = True
    params.n_ctx = params.n_batch = params.n_ubatch = _MOST_TOKENS
    params.n_parallel = params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    params.cache_ram_mib = 0
    params.verbosity = -1
    # xllamacpp always listens for HTTP too. Nobody is told this key, so nobody can use that.
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [secrets.token_hex()]
    params.ui = False
    try:
        return xllamacpp.Server(params)
    except RuntimeError:
        raise LLMError(f"llama.cpp cannot load {path}. Delete that file, and try again.") from None
