import json
import shutil
from xml.etree import ElementTree

import pytest

from agentlab import storage
from agentlab.cli import main
from agentlab.evals import report, runner
from agentlab.evals.results import SCRIPTED, Results, Trial, claim
from agentlab.servers.loopback import ChatServer, Refusal, chunk

CASES = ("--case", "tune-no-tool-3, TUNE-no-tool-6,test-no-tool-6")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "evals"


@pytest.fixture
def evaluate(out, capsys):
    def evaluate(*arguments):
        code = main(["eval", "--out", str(out), "--json", *arguments])
        printed = capsys.readouterr()
        return code, json.loads(printed.out or "null"), printed.err

    return evaluate


@pytest.fixture
def model(monkeypatch):
    """Says 56 to everything, unless `special` has other plans for that request's number."""

    def respond(request):
        server.requests.append(request)
        step = server.special.get(len(server.requests), "56")
        if isinstance(step, Exception):
            raise step
        return [chunk({"content": step}, "stop", {"prompt_tokens": 100, "completion_tokens": 7})]

    with ChatServer("<b>&fake", respond) as server:
        server.requests, server.special = [], {}
        monkeypatch.setenv("AGENTLAB_BASE_URL", server.base_url)
        monkeypatch.setenv("AGENTLAB_API_KEY", "a-secret-key")
        yield server


def files(out):
    return {path: path.read_bytes() for path in out.glob("*/[!.]*")}


def test_a_run_reports_rates_and_tokens_and_a_second_overwrites_nothing(evaluate, model, out):
    code, summary, _ = evaluate(*CASES, "--repeats", "2")
    row = summary["kinds"]["no-tool"]
    assert (code, row["cases"], row["passed"], row["trials"]) == (0, 3, 2, 6)
    assert (row["mean_prompt_tokens"], row["mean_completion_tokens"]) == (100, 7)
    assert summary["notice"] is None
    [chart] = out.glob("*/*.svg")
    assert "<b>&fake" in "".join(ElementTree.parse(chart).getroot().itertext())
    before = files(out)
    assert b"a-secret-key" not in b"".join(before.values())
    evaluate(*CASES, "--repeats", "2")
    assert len(model.requests) == 12
    assert before.items() < files(out).items()


def test_it_measures_the_agent_that_ask_runs(evaluate, model):
    evaluate("--case", "tune-no-tool-3")
    main(["ask", "--tools", "conference", "What is 7 times 8?"])
    assert model.requests[0] == model.requests[1]


def test_ctrl_c_keeps_what_is_done_and_the_same_command_carries_on(evaluate, model, monkeypatch):
    act = runner.act

    def interrupted(*args, **options):
        if len(model.requests) == 2:
            raise KeyboardInterrupt
        return act(*args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(runner, "act", interrupted)
        code, summary, _ = evaluate(*CASES)
    assert (code, summary["graded"]) == (130, 2)
    code, summary, _ = evaluate(*CASES)
    assert (code, summary["graded"], len(model.requests)) == (0, 3, 3)


def test_a_providers_fault_is_not_graded_and_is_tried_again(evaluate, model):
    model.special = {2: Refusal("insufficient credits", 402)}
    code, summary, said = evaluate(*CASES)
    assert (code, summary["kinds"]["all"]["trials"], summary["provider_faults"]) == (1, 2, 1)
    assert "insufficient credits" in said
    assert (evaluate(*CASES)[1]["graded"], len(model.requests)) == (3, 4)


def test_a_provider_that_is_down_ends_the_run_early(evaluate, model):
    model.special = dict.fromkeys(range(99), Refusal("no", 401))
    code, summary, _ = evaluate()
    assert (code, summary["kinds"], len(model.requests)) == (1, {}, 3)


def test_an_empty_reply_is_the_models_own_failure(evaluate, model):
    model.special = {1: ""}
    code, summary, said = evaluate("--case", "tune-no-tool-3", "--failures")
    assert (code, summary["graded"], summary["kinds"]["all"]["passed"]) == (0, 1, 0)
    assert "empty" in said


@pytest.mark.parametrize("change", ["--vague", "--fresh", "--split=tune", "model", "heat", "code"])
def test_another_setup_never_joins_an_unfinished_run(evaluate, model, out, change, monkeypatch):
    model.special = {2: Refusal("no", 401)}
    monkeypatch.setenv("AGENTLAB_MODEL", model.model)
    evaluate(*CASES)
    before = files(out)
    if change == "model":
        monkeypatch.setattr("agentlab.wire.models.resolved", {})
        model.handler.model += "-2"
    elif change == "heat":
        monkeypatch.setenv("AGENTLAB_TEMPERATURE", "0.5")
    elif change == "code":
        monkeypatch.setattr(runner, "_sources", lambda provider: ["another template"])
    _, summary, _ = evaluate(*CASES, *[change] * change.startswith("--"))
    assert len(model.requests) == 3 + summary["planned"]
    assert before.items() < files(out).items()


@pytest.mark.parametrize(
    ("content", "said"),
    [("{", "damaged"), ('{"version": 1, "setup": 3}', "damaged"), ('{"version": 2}', "newer")],
)
def test_a_damaged_or_newer_file_is_kept_and_reported(evaluate, model, out, content, said):
    evaluate(*CASES)
    [path] = out.glob("*/results.json")
    path.write_text(content)
    code, _, error = evaluate(*CASES)
    assert (code, path.read_text()) == (2, content)
    assert said in error


def test_two_evals_cannot_share_a_run(evaluate, model, out):
    model.special = {2: Refusal("no", 401)}
    with claim(out, evaluate(*CASES)[1]["setup"], fresh=False):
        assert "Another eval" in evaluate(*CASES)[2]


def test_every_output_of_the_practice_model_says_that_it_is_scripted(out, capsys):
    arguments = ["eval", "--provider", "practice", "--out", str(out), "--case", "tune-one-step-1"]
    for extra, passed in [([], "1/1"), (["--vague"], "0/1"), (["--json"], '"passed": 1')]:
        assert main(arguments + extra) == 0
        printed = capsys.readouterr().out
        assert SCRIPTED in printed
        assert passed in printed
    assert [SCRIPTED.encode() in content for content in files(out).values()] == [True] * 9


@pytest.mark.parametrize(
    "bad", ["--repeats=0", "--repeats=21", "--kind=hard", "--case=x", "--case=tune-no-tool-1"]
)
def test_a_bad_choice_is_refused_before_anything_is_asked(evaluate, out, bad):
    assert evaluate(bad, "--split=test", "--provider=practice")[0] == 2
    assert not out.exists()


@pytest.mark.parametrize(
    ("rate", "cases", "ends"), [(0.8, 10, (0.490, 0.943)), (0, 10, (0, 0.278)), (1, 1, (0.207, 1))]
)
def test_wilson(rate, cases, ends):
    assert report.wilson(rate, cases) == pytest.approx(ends, abs=0.001)


def test_repeats_neither_narrow_the_interval_nor_outweigh_other_cases():
    def row(**repeats):
        trials = [
            Trial(id, "no-tool", n, "", "", [], "", [], ["wrong"] * (id == "bad"), 0, 0, n**2)
            for id, count in repeats.items()
            for n in range(count)
        ]
        setup = {"cases": list(repeats), "repeats": 9, "scripted": False}
        return report.summarise(Results(setup, trials))["kinds"]["all"]

    assert row(good=9, bad=9)["interval"] == row(good=1, bad=1)["interval"]
    assert row(good=9, bad=1)["rate"] == 0.5
    assert row(good=3)["median_seconds"] == 1


def test_no_key_is_saved_whatever_the_server_quotes(evaluate, model, out, monkeypatch):
    key = "made-up-0123456789"
    monkeypatch.setenv("OTHER_API_KEY", key)
    model.handler.model = f"model-{key}"
    model.special = {1: f"Your key is {key}", 2: Refusal(f"bad {key}", 400)}
    _, summary, _ = evaluate(*CASES)
    assert (summary["graded"], summary["provider_faults"]) == (2, 1)
    assert key not in repr(files(out)) + repr(summary)
    assert evaluate(*CASES)[1]["graded"] == 3 and len(model.requests) == 4


def test_a_killed_run_loses_no_trial_and_repeats_none(evaluate, model, out, monkeypatch):
    act, killed = runner.act, out.with_name("as a kill would leave it")

    def copying(*args, **options):
        if len(model.requests) == 17:
            shutil.copytree(out, killed)
        return act(*args, **options)

    model.special = {16: Refusal("no", 401)}
    with monkeypatch.context() as patch:
        patch.setattr(runner, "act", copying)
        evaluate(*CASES, "--repeats=6")
    assert len(list(killed.glob("*/recent/*"))) > 1
    model.requests.clear()
    assert evaluate(*CASES, "--repeats=6", "--out", str(killed))[0] == 0
    [path] = killed.glob("*/results.json")
    saved = storage.read(path)
    assert (len(model.requests), len(saved["trials"]), len(saved["faults"])) == (2, 18, 1)
    assert not list(killed.glob("*/recent"))


def test_the_bytes_written_are_in_proportion_to_the_results(out, monkeypatch):
    written = []
    monkeypatch.setattr(storage, "write_text", lambda path, text: written.append(len(text)))
    with claim(out, {"model": "m", "fingerprint": "f", "scripted": False}, False) as (folder, run):
        for n in range(200):
            run.add(Trial("id", "no-tool", n, "", "", [], "", [], [], 0, 0, 0), folder)
    assert sum(written) < 10 * written[-1]
