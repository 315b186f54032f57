"""What providers refuse in a tool's schema, from their manuals and from users' reports.

None of this was tried against a provider. Each rule names where it was read.
"""

import json
import re

TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
GEMINI_KEYWORDS = {
    *("type", "description", "default", "enum", "format", "anyOf", "items"),
    *("properties", "required", "minimum", "maximum", *COUNTS),
}
OTHER_KEYWORDS = {"additionalProperties", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
LIMIT_DESCRIPTIONS = ("openai", "azure")
PROVIDERS = (*LIMIT_DESCRIPTIONS, "gemini", "anthropic", "groq", "deepseek")
PROVIDERS += ("llamacpp", "ollama", "lmstudio")


def faults(tool, provider=None):
    """Return the broken rules: those that we keep for everyone, and this provider's own."""
    function = tool["function"]
    rules = [*_of_the_tool(function)]
    for schema in _all_in(function.get("parameters", {})):
        rules += _of_any_schema(schema)
        rules += _of_gemini(schema) if provider == "gemini" else []
    if provider == "gemini":  # the reference for FunctionDeclaration
        rules += [("a description", function.get("description"))]
    else:  # lmstudio-ai/lmstudio-bug-tracker#2254, end-4/dots-hyprland#3640 (DeepSeek)
        rules += [("parameters", function.get("parameters"))]
    if provider in LIMIT_DESCRIPTIONS:  # OpenHands/OpenHands#4838 and #7167
        rules += [("a short description", len(function.get("description", "")) <= 1024)]
    return [rule for rule, kept in rules if not kept]


def _of_the_tool(function):
    json.dumps(function, allow_nan=False)
    # OpenAI's function_definition.py, and Gemini's FunctionDeclaration for the first character
    yield "a plain name", re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", function["name"])
    if top := function.get("parameters"):
        # nspady/google-calendar-mcp#39 (OpenAI, Anthropic), cloudwego/eino#196 (LM Studio)
        yield "an object at the top", top.get("type") == "object" and "properties" in top
        yield "no union at the top", not top.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}


def _of_any_schema(schema):
    yield "a schema is an object", isinstance(schema, dict)  # ollama/ollama#14256
    if not isinstance(schema, dict):
        return
    # Ollama drops references (api/types.go). The rest: openswarm-ai/openswarm#24 (Gemini),
    # ggml-org/llama.cpp#26930 (pattern), openclaw/openclaw#29416 (Anthropic, patternProperties)
    yield "known keywords", schema.keys() <= GEMINI_KEYWORDS | OTHER_KEYWORDS
    # llama.cpp's "Unrecognized schema", and ollama/ollama#10328 for a list of types
    yield "one type", not schema or "anyOf" in schema or schema.get("type") in TYPES
    if schema.get("type") == "array":  # sigoden/aichat#1049 (OpenAI)
        yield "items", isinstance(schema.get("items"), dict)
    yield "something to choose", schema.get("enum", [0])
    if "required" in schema:  # usestrix/strix#1088 (Groq), esengine/DeepSeek-Reasonix#4086
        required = schema["required"]
        known = isinstance(required, list) and set(required) <= set(schema.get("properties", ()))
        yield "required properties", known and len(set(required)) == len(required)
    if "properties" in schema:  # anomalyco/opencode#43495 (Gemini), and Anthropic's own error
        yield "properties on an object", schema.get("type") == "object"
        yield (
            "plain keys",
            all(re.fullmatch(r"[\w.-]{1,64}", k, re.A) for k in schema["properties"]),
        )
    # ggml-org/llama.cpp#25746
    yield "a known format", schema.get("format", "date") in ("date-time", "date", "time", "uuid")
    yield "few repeats", all(schema.get(count, 0) < 2000 for count in COUNTS)
    yield "a description is text", isinstance(schema.get("description", ""), str)


def _of_gemini(schema):
    yield "its own keywords", schema.keys() <= GEMINI_KEYWORDS
    yield (
        "its one format",
        schema.get("format") in (None, "date-time"),
    )  # CherryHQ/cherry-studio#4153
    if "enum" in schema:  # decolua/9router#380
        words = all(isinstance(each, str) and each for each in schema["enum"])
        yield "an enum of words", words and schema.get("type") == "string"
    yield "a type", "type" in schema or "anyOf" in schema  # danny-avila/LibreChat#6971
    yield "anyOf alone", "anyOf" not in schema or len(schema) == 1
    if schema.get("type") == "object":  # "should be non-empty for OBJECT type"
        yield "some properties", schema.get("properties")


def _all_in(schema, top=True):
    if schema or not top:
        yield schema
    if isinstance(schema, dict):
        inside = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
        inside += [schema["items"]] if "items" in schema else []
        others = schema.get("additionalProperties")
        for child in [*inside, others] if isinstance(others, dict) else inside:
            yield from _all_in(child, top=False)
