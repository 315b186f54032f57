"""Module 01: talk to a model with one HTTP request. The lesson is modules/01-hello.md."""

from typing import Any

import httpx

from agentlab import console, llm


def ask(messages: list[dict[str, Any]]) -> str:
    """Send a conversation to the model, and return the text of its reply."""
    server = llm.connect()  # reads .env to find out which server and model to use

    # TODO 1: POST to f"{server.base_url}/chat/completions" and call the result `response`.
    # The JSON body has two keys: "model" (server.model) and "messages".
    # Also pass headers=server.headers, timeout=300 and trust_env=not server.is_local.
    raise NotImplementedError("TODO 1")

    console.wire(response)  # prints the request and the reply, if you run with --wire
    response.raise_for_status()

    # TODO 2: Return the text that the model wrote. It is in response.json():
    # take the first of the "choices", then its "message", then that message's "content".
    raise NotImplementedError("TODO 2")


def answer(question: str) -> str:
    messages: list[dict[str, Any]] = [
        # TODO 3: Add a message with the role "system". In its content, tell the model
        # that it is the assistant for the Lumen AI Summit, and how it should answer.

    ]
    messages.append({"role": "user", "content": question})
    return ask(messages)


if __name__ == "__main__":
    console.run(answer)
