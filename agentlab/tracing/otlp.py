"""Send spans to the collector that OpenTelemetry's standard variables name, if they name one."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.util.re import parse_env_headers

from agentlab import settings
from agentlab.errors import AgentlabError
from agentlab.schema.running import call_within
from agentlab.tracing.private import cleaned
from agentlab.wire.server import is_loopback

_OTLP = "OTEL_EXPORTER_OTLP_"
_SECONDS = 3  # the SDK's own 10 is a long wait after every answer

log = logging.getLogger("agentlab")


def export(spans: Sequence[ReadableSpan], *, error_texts: bool = False) -> bool:
    """Return whether a collector took the spans. A failure is a notice, and never an exception."""
    try:
        variables = _variables()
        url = _url(variables)
        if not (spans and url) or _is_switched_off(variables):
            return False
        with _sdk_silenced():
            _check(url, variables)
            _send(spans, error_texts, url, variables)
    except AgentlabError as problem:
        log.warning(f"The trace was not sent. {problem}")
        return False
    log.info(f"The trace was sent to {_place(url)}.")
    return True


def _variables() -> dict[str, str]:
    """Return the OTEL_ variables. The environment wins over `.env`."""
    saved = {k: v for k, v in settings.env_file().values.items() if k.startswith("OTEL_") and v}
    in_shell = (k for k, v in os.environ.items() if k.startswith("OTEL_") and v.strip(" \"'"))
    shell = {name: settings.get(name) or "" for name in in_shell}
    if _url(shell) and _url(saved) not in ("", _url(shell)):
        # The headers in `.env` hold another collector's key, which must not go to this one.
        saved = {name: value for name, value in saved.items() if not name.startswith(_OTLP)}
    return saved | shell


def _url(variables: Mapping[str, str]) -> str:
    base = variables.get(f"{_OTLP}ENDPOINT", "")
    return variables.get(f"{_OTLP}TRACES_ENDPOINT") or (base and f"{base.rstrip('/')}/v1/traces")


def _is_switched_off(variables: Mapping[str, str]) -> bool:
    return (
        variables.get("OTEL_SDK_DISABLED", "").lower() == "true"
        or variables.get("OTEL_TRACES_EXPORTER", "").lower() == "none"
    )


def _check(url: str, variables: Mapping[str, str]) -> None:
    """Name a mistake in the variables. No value is quoted, since any of them may hold a key."""

    def option(name: str) -> str:
        return variables.get(f"{_OTLP}TRACES_{name}") or variables.get(f"{_OTLP}{name}", "")

    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise AgentlabError(f"Write {_OTLP}ENDPOINT, or its TRACES form, as http://HOST:PORT.")
    if option("PROTOCOL").lower() not in ("", "http/protobuf"):
        raise AgentlabError(f"Set {_OTLP}PROTOCOL to http/protobuf, and use that port.")
    headers = filter(str.strip, option("HEADERS").split(","))
    if not all(parse_env_headers(each, liberal=True) for each in headers):
        raise AgentlabError(f"Write {_OTLP}HEADERS as name=value, with commas between them.")


def _send(
    spans: Sequence[ReadableSpan], error_texts: bool, url: str, variables: Mapping[str, str]
) -> None:
    import requests  # these two are slow to import, and most runs send nothing
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    with requests.Session() as session:
        session.trust_env = not is_loopback(url)  # no proxy can reach this computer for us
        try:
            # The SDK reads only the environment, and only while these are being made.
            with patch.dict(os.environ, {"OTEL_SERVICE_NAME": "agentlab", **variables}):
                exporter = OTLPSpanExporter(url, timeout=_SECONDS - 1, session=session)
                service = Resource.create()
            copies = [cleaned(each, error_texts, service) for each in spans]
            # Its own timeout does not cover a slow look-up of the name, or a reply that trickles.
            result = call_within(_SECONDS, exporter.export, copies)
        except TimeoutError:
            result = SpanExportResult.FAILURE
        except (ValueError, RuntimeError, ImportError):
            raise AgentlabError("The SDK cannot use your OTEL_ variables. Check each.") from None
    if result is not SpanExportResult.SUCCESS:
        raise AgentlabError(
            f"No collector took it at {_place(url)}.\n"
            "Check that one is running, that this is its port for OTLP over HTTP,\n"
            f"and that {_OTLP}HEADERS has any key that it needs."
        )


def _place(url: str) -> str:
    """Leave out the password, path and query: a key may be in any of them."""
    return urlsplit(url).netloc.rpartition("@")[2]


@contextmanager
def _sdk_silenced() -> Iterator[None]:
    """Its warnings quote a header that it cannot read, and the whole address."""
    logger = logging.getLogger("opentelemetry")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
