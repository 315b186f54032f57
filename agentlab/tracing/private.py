"""Take out of a span what must not be shown or sent: keys, and the text of exceptions."""

from collections.abc import Mapping
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.trace import Link, Status

from agentlab import keys


def cleaned(span: ReadableSpan, error_texts: bool, service: Resource | None = None) -> ReadableSpan:
    """Return a copy. The SDK records an exception's text twice: as an event, and in the status."""
    attributes, events = dict(span.attributes or {}), []
    for event in span.events:
        details = event.attributes or {}
        if event.name == "exception":
            kind = details.get("exception.type", "_OTHER")
            details = details if error_texts else {"exception.type": kind}
            if not span.status.is_ok:
                attributes.setdefault("error.type", kind)
        events.append(Event(_hidden(event.name), _hidden(details), event.timestamp))
    description = _hidden(span.status.description) if error_texts else None
    return ReadableSpan(
        name=_hidden(span.name),
        context=span.context,
        parent=span.parent,
        resource=service.merge(span.resource) if service else span.resource,
        attributes=_hidden(attributes),
        events=events,
        links=[Link(each.context, _hidden(each.attributes)) for each in span.links],
        kind=span.kind,
        status=Status(span.status.status_code, description),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )


def _hidden(value: Any) -> Any:
    if isinstance(value, str):  # half a character, which JSON allows, cannot be sent as UTF-8
        return keys.hide(value).encode(errors="backslashreplace").decode()
    if isinstance(value, Mapping):
        return {_hidden(name): _hidden(each) for name, each in value.items()}
    if isinstance(value, tuple | list):
        return tuple(map(_hidden, value))
    return value
