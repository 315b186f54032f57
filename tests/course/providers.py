"""Stand-ins for hosted providers. The practice model answers, under each provider's own rules.

The rules come from the providers' manuals and from users' reports. No provider was called.
"""

from agentlab.servers import practice
from agentlab.servers.chat import Refusal, chunk, chunks_of

MESSAGE_FIELDS = {"role", "content", "tool_calls", "tool_call_id"}
CALL_FIELDS = {"id", "type", "function"}


class Strict:
    """Refuses any field that it does not know. A subclass adds what its provider asks for."""

    provider, model = "custom", "strict"
    request_fields = message_fields = call_fields = frozenset()

    def __init__(self):
        self.results_taken = 0

    def __call__(self, request):
        usual = {"model", "messages", "tools", "stream", "stream_options"}
        only(request, usual | self.request_fields)
        for message in request["messages"]:
            only(message, MESSAGE_FIELDS | self.message_fields)
            for call in message.get("tool_calls") or []:
                only(call, CALL_FIELDS | self.call_fields)
        self.check(request, [each for each in request["messages"] if each.get("tool_calls")])
        self.results_taken += request["messages"][-1]["role"] == "tool"
        reply = practice.respond(request)
        reply.pop("reasoning_content", None)
        return self.chunks(reply)

    def check(self, request, replies_with_calls):
        pass

    def chunks(self, reply):
        return chunks_of(reply)


class OpenAI(Strict):
    provider, model = "openai", "gpt-5.6"
    request_fields = frozenset({"reasoning_effort"})

    def check(self, request, replies_with_calls):
        if request.get("tools") and request.get("reasoning_effort") != "none":
            raise Refusal(
                "Function tools with reasoning_effort are not supported for gpt-5.6. "
                "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
            )


class DeepSeek(Strict):
    provider, model = "deepseek", "deepseek-flash"
    request_fields = frozenset({"thinking", "reasoning_effort"})
    message_fields = frozenset({"reasoning_content"})
    thoughts = ("", "Look it", " up. ", None)

    def check(self, request, replies_with_calls):
        thought = "".join(filter(None, self.thoughts))
        if any(reply.get("reasoning_content") != thought for reply in replies_with_calls):
            raise Refusal("The reasoning_content in thinking mode must be passed back.")

    def chunks(self, reply):
        yield from (chunk({"content": None, "reasoning_content": each}) for each in self.thoughts)
        yield from chunks_of(reply)


class DeepSeekWithNoThought(DeepSeek):
    thoughts = ()


class DeepSeekBehindAProxy(DeepSeek):
    provider, thoughts = "custom", ("", None)
    request_fields = frozenset({"chat_template_kwargs"})


class Groq(Strict):
    provider, model = "groq", "openai/gpt-oss-120b"
    request_fields = frozenset({"reasoning_effort"})
    message_fields = frozenset({"reasoning"})

    def chunks(self, reply):
        yield chunk({"reasoning": "Look it up."})
        yield from chunks_of(reply)


class OpenRouter(Strict):
    provider, model = "openrouter", "google/gemini-3.8-flash"
    request_fields = frozenset({"reasoning"})
    message_fields = frozenset({"reasoning_details"})
    details = tuple({"type": "reasoning.encrypted", "index": n, "data": f"c{n}"} for n in (0, 1))

    def check(self, request, replies_with_calls):
        if any(each.get("reasoning_details") != list(self.details) for each in replies_with_calls):
            raise Refusal("The reasoning details must be passed back, in order.")

    def chunks(self, reply):
        yield from (chunk({"reasoning_details": [each]}) for each in self.details)
        yield from chunks_of(reply)


class Gemini(Strict):
    """It sends no index, signs each call in a fragment of its own, and always ends with "stop"."""

    provider, model = "gemini", "gemini-3.8-flash"
    request_fields = frozenset({"reasoning_effort"})
    call_fields = frozenset({"extra_content"})

    def check(self, request, replies_with_calls):
        for call in (call for reply in replies_with_calls for call in reply["tool_calls"]):
            if call.get("extra_content") != signature(call):
                raise Refusal("Function call is missing a thought_signature.")

    def chunks(self, reply):
        yield chunk({"role": "assistant", "content": reply.get("content")})
        for call in reply.get("tool_calls") or []:
            yield from (chunk({"tool_calls": [each]}) for each in self.fragments(call))
        yield chunk({}, "stop")

    def fragments(self, call):
        arguments = call["function"]["arguments"]
        yield call | {"function": call["function"] | {"arguments": arguments[:5]}}
        yield {"function": {"arguments": arguments[5:]}}
        yield {"extra_content": signature(call)}


class GeminiWithWholeCalls(Gemini):
    def fragments(self, call):
        yield call | {"extra_content": signature(call)}


def signature(call):
    return {"google": {"thought_signature": f"Ej+/{call['id']}=="}}


def only(fields, allowed):
    if unknown := fields.keys() - allowed:
        raise Refusal(f"Property {min(unknown)} is unsupported.")


MAIN = [OpenAI, DeepSeek, Groq, Gemini]
VARIANTS = [DeepSeekWithNoThought, DeepSeekBehindAProxy, GeminiWithWholeCalls, OpenRouter]
