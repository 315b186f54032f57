"""The waterfall, and export to a collector that these tests start on loopback."""

import io
import json
import logging
import os
import re
import threading
import unicodedata
from contextlib import redirect_stdout
from pathlib import Path

import httpx
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from opentelemetry import trace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

from agentlab import pyfile, tracing
from agentlab.course import modules
from agentlab.course.judge import judge
from agentlab.errors import LLMError
from agentlab.servers.loopback import Loopback
from agentlab.tracing import otlp
from scripts import lessons

ROOT = Path(__file__).parents[1]
MODULE = modules.Module(ROOT, "20-tracing")
QUESTION = "Plan my visit to S14."
ENDPOINT, HEADERS = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_HEADERS"
KEY = "made-up-7c1d90e4b2"


class Collector(Loopback):
    def __init__(self):
        self.requests, self.reply = [], lambda: httpx.Response(200)
        super().__init__(lambda request: self.requests.append(request) or self.reply())

    def received(self):
        """Return the service's attributes and the spans, from the one request that came."""
        [request] = self.requests
        [batch] = ExportTraceServiceRequest.FromString(request.content).resource_spans
        return attributes(batch.resource), list(batch.scope_spans[0].spans)


def attributes(holder):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in holder.attributes}


@pytest.fixture
def collector():
    with Collector() as server:
        yield server


@pytest.fixture
def agent(monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    return pyfile.load(MODULE.solution)


@pytest.fixture
def notices(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("agentlab"), "propagate", True)
    return caplog


def save_env(text):
    Path(os.environ["AGENTLAB_ENV_FILE"]).write_bytes(text.encode())


def one_span(name="step", **options):
    provider = TracerProvider(resource=Resource.get_empty(), shutdown_on_exit=False)
    span = provider.get_tracer("test").start_span(name, **options)
    span.end()
    return [span]


def test_a_whole_run_arrives_as_one_trace_with_no_content(agent, collector, monkeypatch):
    monkeypatch.setenv(ENDPOINT, collector.url)
    global_provider = trace.get_tracer_provider()
    agent.answer_and_report(QUESTION)
    service, (*steps, run) = collector.received()
    assert collector.requests[0].url.path == "/v1/traces"
    assert (service["service.name"], run.name) == ("agentlab", "invoke_agent lumen")
    assert {(each.trace_id, each.parent_span_id) for each in steps} == {(run.trace_id, run.span_id)}
    assert [each.name.split()[0] for each in steps] == ["chat", "execute_tool"] * 5 + ["chat"]
    assert [each.status.code for each in steps].count(run.status.STATUS_CODE_ERROR) == 1
    assert attributes(steps[0])["gen_ai.usage.input_tokens"] > 0
    names = {name for each in (*steps, run) for name in attributes(each)}
    assert names - set(map(str, vars(gen_ai_attributes).values())) == {"error.type"}
    assert not re.search(rb"visit|Quintavale|directions|Estrela", collector.requests[0].content)
    assert trace.get_tracer_provider() is global_provider


def test_content_arrives_when_asked_for_but_no_key(agent, collector, monkeypatch, capsys):
    save_env(f"{ENDPOINT}={collector.url}\nOPENAI_API_KEY={KEY}\n")
    agent.RECORD_CONTENT = True
    agent.answer_and_report(f"call get_speaker {json.dumps({'name': f'Zo {KEY}'})}")
    for text in (collector.requests[0].content.decode(errors="replace"), capsys.readouterr().out):
        assert "Zo " in text and KEY not in text


@pytest.mark.parametrize("asked", [False, True])
def test_a_failed_run_is_sent_with_its_text_only_if_asked(
    agent, collector, monkeypatch, capsys, asked
):
    def fail(*args, **options):
        raise LLMError(f"Ada {KEY}")

    save_env(f"{ENDPOINT}={collector.url}\nOPENAI_API_KEY={KEY}\n")
    monkeypatch.setattr(agent.llm, "chat", fail)
    agent.RECORD_CONTENT = asked
    with pytest.raises(LLMError):
        agent.answer_and_report(QUESTION)
    kinds = [attributes(each)["error.type"] for each in collector.received()[1]]
    assert kinds == ["agentlab.errors.LLMError"] * 2
    for text in (collector.requests[0].content.decode(errors="replace"), capsys.readouterr().out):
        assert ("Ada " in text) == asked and KEY not in text


def test_ctrl_c_still_shows_the_trace_so_far(agent, monkeypatch, capsys):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(agent.TOOLS, "execute", interrupt)
    with pytest.raises(KeyboardInterrupt):
        agent.answer_and_report(QUESTION)
    assert "execute_tool search_sessions" in capsys.readouterr().out


@pytest.mark.parametrize("in_file", [False, True])
@pytest.mark.parametrize(("form", "path"), [("", "/own/v1/traces"), ("TRACES_", "/own/")])
def test_the_standard_variables(collector, monkeypatch, in_file, form, path):
    variables = {
        f"OTEL_EXPORTER_OTLP_{form}ENDPOINT": f"{collector.url}/own/",
        f"OTEL_EXPORTER_OTLP_{form}HEADERS": f"Authorization=Bearer%20{KEY}, x-team=blue",
        "OTEL_SERVICE_NAME": "front desk",
    }
    if in_file:
        save_env("\ufeff" + "".join(f'{k.lower()} = "{v}" \r\n' for k, v in variables.items()))
    else:
        for name, value in variables.items():
            monkeypatch.setenv(name, f'"{value}" ')
    before = dict(os.environ)
    assert tracing.export(one_span("half a character: \ud83d"))
    [request] = collector.requests
    assert request.url.path == path
    assert (request.headers["authorization"], request.headers["x-team"]) == (
        f"Bearer {KEY}",
        "blue",
    )
    assert collector.received()[0]["service.name"] == "front desk"
    assert os.environ == before


def test_a_saved_key_does_not_follow_the_trace_to_another_collector(collector, monkeypatch):
    with Collector() as saved:
        save_env(f"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={saved.url}\n{HEADERS}=x-key={KEY}\n")
        monkeypatch.setenv(ENDPOINT, collector.url)
        assert tracing.export(one_span())
    assert saved.requests == [] and "x-key" not in collector.requests[0].headers


def test_no_proxy_comes_between_us_and_this_computer(collector, monkeypatch):
    with Collector() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv(ENDPOINT, collector.url)
        assert tracing.export(one_span())
    assert (len(proxy.requests), len(collector.requests)) == (0, 1)


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ("OTEL_SERVICE_NAME=mine", None),
        (f"{ENDPOINT}=", None),
        (f"{ENDPOINT}=URL\nOTEL_TRACES_EXPORTER=None", None),
        (f"{ENDPOINT}=URL\nOTEL_SDK_DISABLED=TRUE", None),
        (f"{ENDPOINT}={KEY}:4318", ENDPOINT),
        (f"{ENDPOINT}=http://[{KEY}", ENDPOINT),
        (f"{ENDPOINT}=URL\n{HEADERS}=Authorization: Bearer {KEY}", HEADERS),
        (f"{ENDPOINT}=URL\nOTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_EXPORTER_OTLP_PROTOCOL"),
    ],
)
def test_nothing_is_sent_and_a_mistake_is_named(collector, monkeypatch, notices, lines, named):
    monkeypatch.setattr(otlp, "_send", lambda *args: pytest.fail("It tried to send."))
    save_env(lines.replace("URL", collector.url))
    assert not tracing.export(one_span())
    assert named in notices.text if named else not notices.text
    assert KEY not in notices.text


@pytest.mark.parametrize("trouble", ["hangs up", "refuses", "never replies"])
def test_a_collector_in_trouble_costs_only_a_notice(
    agent, collector, monkeypatch, notices, trouble
):
    over = threading.Event()

    def reply():
        if trouble == "hangs up":
            raise ConnectionError
        if trouble == "never replies":
            over.wait()
        return httpx.Response(401)

    collector.reply = reply
    monkeypatch.setattr(otlp, "_SECONDS", 1.2)
    monkeypatch.setenv(ENDPOINT, collector.url.replace("//", f"//me:{KEY}@") + f"/{KEY}")
    try:
        assert "Quintavale" in agent.answer_and_report(QUESTION)
    finally:
        over.set()
    assert [each.levelname for each in notices.records if each.levelno > 20] == ["WARNING"]
    assert KEY not in notices.text


def test_a_check_never_exports_and_ignores_the_sdks_switches(collector, monkeypatch, tmp_path):
    monkeypatch.setenv(ENDPOINT, collector.url)
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "always_off")
    save_env(f"{ENDPOINT}={collector.url}\n")
    eager = "\nwith tracer.start_span('x') as span: pass\ntracing.export([span])\n"
    (path := tmp_path / "agent.py").write_text(MODULE.solution.read_text() + eager)
    assert all(each.passed for each in judge(MODULE, path))
    assert collector.requests == []


def drawn(spans, encoding="utf-8"):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as screen:
        tracing.show(spans)
    return screen.buffer.getvalue().decode(encoding).splitlines()


@given(st.text(), st.sampled_from(["ascii", "cp437", "utf-8"]))
@example("\x1b[2J\n[model] \u202e" + "\u6f22" * 80, "utf-8")
@example("\u00e9" * 80, "ascii")
def test_any_text_stays_in_its_own_row_of_under_80_columns(text, encoding):
    lines = drawn(one_span(text, attributes={"gen_ai.tool.call.result": text}), encoding)
    assert len(lines) == 3 and all(line.startswith(" ") for line in lines[1:])
    for line in lines:
        assert sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in line) < 80
        assert not re.search("[\x00-\x1f\x7f-\x9f\u202a-\u202e]", line)


def test_bars_show_when_and_indents_show_whose(agent):
    def span(name, start, end, parent=None):
        context = parent and trace.set_span_in_context(parent)
        made = agent.tracer.start_span(name, context, start_time=(1 + start) * 10**9)
        made.end((1 + end) * 10**9)
        return made

    run = span("run", 0, 18)
    early, late = span("early", 0, 9, run), span("late", 6, 18, run)
    rows = drawn([span("inner", 8, 8, early), late, early, run])[1:]
    assert [(len(row) - len(row.lstrip()), *row.split()) for row in rows] == [
        (8, "run", "##################", "18.00"),
        (10, "early", "#########.........", "9.00"),
        (12, "inner", "........#.........", "0.00"),
        (10, "late", "......############", "12.00"),
    ]


def test_the_lessons_waterfalls_are_real_but_for_their_times(agent):
    def timeless(lines):
        return [re.sub(r" [.#]{18} +[\d.]+", "", line) for line in lines]

    blocks = lessons.blocks(ROOT / "modules/20-tracing.md")
    shown = [each.text for each in blocks if "chat practice-scripted " in each.text]
    for text, session in zip(shown, ("S03", "S14"), strict=True):
        agent.finished.clear()
        agent.answer(f"Plan my visit to {session}.")
        assert timeless(text.splitlines()) == timeless(drawn(agent.finished.get_finished_spans()))
