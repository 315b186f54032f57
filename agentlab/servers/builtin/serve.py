"""The server process: llama.cpp's server on loopback, until nobody has used it for a while."""

import json
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import httpx
import xllamacpp

from agentlab.servers.builtin import cores, sent, state
from agentlab.servers.builtin.models import Model


def serve(run_id: str, home: Path, model: Model, idle_seconds: float) -> None:
    with state.locked(home) as record:
        me = record.running()
    if me is None or me.run_id != run_id:
        return  # whoever started us was interrupted, so nobody could find us
    llama = xllamacpp.Server(_parameters(model, me, home))
    me = replace(me, pid=os.getpid(), address=llama.listening_address)
    with state.locked(home) as record:
        record.save(me)
    _wait_until_idle(me, home, idle_seconds)
    os._exit(0)  # before llama.cpp's own shutdown, which waits for open connections


def _parameters(model: Model, me: state.Server, home: Path) -> xllamacpp.CommonParams:
    params = xllamacpp.CommonParams()
    params.model.path = me.file
    if model.adapter_path:
        params.lora_adapters = [xllamacpp.CommonAdapterLoraInfo(str(model.adapter_path))]
    # llama.cpp rearranges 4-bit weights for speed. Mapped from the file, they would count twice.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.model_alias = {model.name}
    params.hostnames = ["127.0.0.1"]
    params.port = 0  # any free one, so it is never taken
    params.api_keys = [me.api_key]  # or any web page could call it
    params.ui = False
    params.path_prompts_log_dir = str(sent.fresh_folder(home))

    params.n_ctx = model.context
    params.n_predict = model.longest_reply
    params.cache_ram_mib = 0  # the default keeps up to 8 GB of old prompts
    # Two slots share the context, so one request without tools does not push the long prompt
    # with tools out of the cache. Reading that again is the slowest thing the server does.
    params.n_parallel, params.kv_unified, params.slot_prompt_similarity = 2, True, 0.5
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores.usable()
    if not model.flash_attention:
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.n_ubatch = 128  # plain attention takes memory for each token of a batch
    for name, value in model.sampling.items():
        setattr(params.sampling, name, value)

    params.use_jinja = True
    params.enable_reasoning = 0  # a request's chat_template_kwargs can turn it on
    if model.template_path:
        params.chat_template = model.template_path.read_text("utf-8")
    return params


def _wait_until_idle(me: state.Server, home: Path, idle_seconds: float) -> None:
    client = httpx.Client(headers={"Authorization": f"Bearer {me.api_key}"}, trust_env=False)
    last_seen, quiet_since = None, time.monotonic()
    while home.is_dir():
        # A slot shows its latest request, so this sees callers that know only the address.
        slots = client.get(f"{me.address}/slots", timeout=None).json()
        with state.locked(home) as record:
            if record.running() != me:
                return
            seen = (slots, record.path.stat().st_mtime_ns)
            if seen != last_seen or any(slot["is_processing"] for slot in slots):
                last_seen, quiet_since = seen, time.monotonic()
            elif time.monotonic() - quiet_since > idle_seconds:
                record.clear()
                return
        sent.prune(home)
        time.sleep(min(5, idle_seconds / 4))


if __name__ == "__main__":
    job = json.loads(sys.argv[2])
    serve(sys.argv[1], Path(job["home"]), Model(**job["model"]), job["idle_seconds"])
