"""Train the adapter, in one pass over training/data. Run it again to go on from where it was."""

import argparse
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download

from training import dialogues, export, network, rows

LEARNING_RATE = 5e-4
WARM_UP_STEPS = 10
COOL_DOWN_SHARE = 0.5  # over this last part of the rows, the rate falls to nothing
USUAL_GRADED_TOKENS = 350  # a fixed divisor, so that a short row counts for less
SAVE_EVERY = 10  # steps


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--size", choices=["135M", "360M", "1.7B"], default="1.7B")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="then save and stop")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--int8", action="store_true", help="for x86 with AVX-512 BF16")
    parser.add_argument("--onto", type=Path, metavar="ADAPTER", help="teach it the rows it lacks")
    parser.add_argument("--out", type=Path, default=Path("build/training"), metavar="FOLDER")
    args = parser.parse_args()

    torch.manual_seed(args.seed)
    name = f"SmolLM2-{args.size}-Instruct"
    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    base = Path(snapshot_download(f"HuggingFaceTB/{name}", allow_patterns=files))
    data = _rows(base, args.seed)
    model = network.load(base, args.int8)
    learnt = export.read(model, args.onto) if args.onto else []
    new = [row for row in data if row.id not in learnt]
    args.out.mkdir(parents=True, exist_ok=True)
    learnt += _train(model, new, args.out / f"{name}.checkpoint", args.minutes)
    export.write(model, learnt, adapter := args.out / f"{name}.adapter.gguf")
    print(f"Wrote {adapter}.")


def _rows(base: Path, seed: int) -> list[rows.Row]:
    encode = transformers.AutoTokenizer.from_pretrained(base).encode
    scenes = [scene for file in dialogues.DATA.rglob("*.txt") for scene in dialogues.read(file)]
    found = [row for scene in scenes for row in rows.of(scene, encode, seed)]
    print(
        f"{sum(len(scene.dialogues) for scene in scenes):,} dialogues in {len(scenes)} scenes: "
        f"{sum(len(row.tokens) for row in found):,} tokens in {len(found)} rows."
    )
    return sorted(found, key=lambda row: row.id)  # a hash, so this shuffles them


def _train(model: Any, data: list[rows.Row], checkpoint: Path, minutes: float) -> list[str]:
    """Take one step for each row, and return the ids of those that are done."""
    trained = {name: each for name, each in model.named_parameters() if each.requires_grad}
    optimizer = torch.optim.AdamW(trained.values(), betas=(0.9, 0.98), weight_decay=0, fused=True)
    done: list[str] = []  # the ids of the rows, so that data can be added between two runs
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["weights"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["done"]

    def save() -> None:
        draft = checkpoint.with_suffix(".draft")
        torch.save({"weights": trained, "optimizer": optimizer.state_dict(), "done": done}, draft)
        draft.replace(checkpoint)

    left = [row for row in data if row.id not in done]
    steps, stop_at = len(done) + len(left), time.monotonic() + minutes * 60
    for step, row in enumerate(left, len(done) + 1):
        began = time.monotonic()
        share = min(1, step / WARM_UP_STEPS, (steps - step + 1) / (steps * COOL_DOWN_SHARE))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * share
        loss = network.loss(model, row)
        (loss / USUAL_GRADED_TOKENS).backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        done.append(row.id)
        speed = len(row.tokens) / (time.monotonic() - began)
        mean = loss.item() / sum(row.graded)
        print(f"{step}/{steps}  loss {mean:.3f}  {speed:.0f} tokens/s  {row.subject}", flush=True)
        if time.monotonic() > stop_at:
            break
        if step % SAVE_EVERY == 0:
            save()
    save()
    return done


if __name__ == "__main__":
    main()
