"""Module 09's first example: tea and toast, in turn and then together. It needs no model."""

import asyncio
import time
from collections.abc import Sequence


async def make(food: str, seconds: float) -> str:
    print("start the", food)
    await asyncio.sleep(seconds)
    print("the", food, "is ready")
    return f"hot {food}"


async def in_turn() -> Sequence[str]:
    tea = await make("tea", 3)
    toast = await make("toast", 2)
    return [tea, toast]


async def together() -> Sequence[str]:
    tea = make("tea", 3)  # no `await`, so nothing starts yet
    toast = make("toast", 2)
    return await asyncio.gather(tea, toast)


if __name__ == "__main__":
    for breakfast in (in_turn, together):
        print(f"--- {breakfast.__name__}")
        started = time.monotonic()
        print(asyncio.run(breakfast()))
        print(f"That took {time.monotonic() - started:.0f} seconds.")
