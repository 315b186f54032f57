"""The checkpoint for module 05. Run it with `agentlab check 05`."""

import copy
import json
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from agentlab import conference, memory
from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    expect_answer,
    expect_question,
    text_of,
    todo,
    unique,
    with_role,
)

Message = dict[str, Any]
Listener = Callable[[str, tuple[Any, ...]], None]


@todo(1)
def test_a_follow_up_carries_the_conversation(agent: ModuleType, model: ScriptedModel) -> None:
    vars(agent)["trim"] = lambda messages, budget: list(messages)  # its mistakes are TODO 3's
    said: list[str] = []
    lookup = call("get_session", session_id=random.choice(conference.load().sessions).id)
    for steps in ([[lookup]], [], []):
        question, text = unique("And what else?"), unique("Here you are.")
        model.play(*steps, text)
        try:
            returned = agent.answer(question)
        except TypeError as error:
            expect(
                "'Run' object" not in str(error),
                "What `act` returns is not a dict or a list.\nWrite run.answer and run.messages.",
                id="run-misread",
            )
            raise
        expect(
            model.requests,
            "Your code sent no request.\nCall `act`, which runs the loop.",
            id="no-request",
        )
        request = model.requests[0]
        expect_question(request, question)
        expect(
            isinstance(returned, str),
            "Your code returned {returned}.\nReturn the run's text, which is run.answer.",
            id="run-returned",
            returned="the whole run" if hasattr(returned, "answer") else brief(returned),
        )
        expect_answer(returned, text)
        expect(
            all(isinstance(each, dict) for each in agent.history),
            "`history` holds something that is not a message, such as a list of them.\n"
            "`append` adds one item. To add several, use `extend`, with a slice: [len(sent):].",
            id="history-nested",
        )
        expect(
            with_role(request, "system"),
            "Your request has no system prompt.\nSend all of `history`, from its start.",
            id="system-missing",
        )
        expect_remembered(request, [*said, question])
        expect(
            not said or lookup["id"] in [m["tool_call_id"] for m in with_role(request, "tool")],
            "The follow-up went without the first question's tool call and its result.\n"
            "Keep every new message of the run, not only the answer.",
            id="calls-forgotten",
        )
        said += [question, text]
    expect_less_sent_than_kept(agent, model)


def expect_less_sent_than_kept(agent: ModuleType, model: ScriptedModel) -> None:
    """Until `trim` drops a turn, `sent` and `history` are alike, and a mix-up does not show."""
    before = conversation() + turn(1) + turn(0)
    vars(agent).update(history=list(before), BUDGET=1, trim=memory.trim)
    question, text = unique("Anything else?"), unique("No.")
    model.play(text)
    agent.answer(question)
    expect(
        len(model.requests[0]["messages"]) == 2,
        "With a finished `trim`, `answer` sent more than BUDGET allows.\n"
        "Give `act` what trim(history, BUDGET) returns.",
        id="trim-not-used",
    )
    expect(
        [text_of(m) for m in agent.history] == [*map(text_of, before), question, text],
        "After a trimmed request, `history` should be all that it was, the question and the "
        "answer.\nThe new messages start at len(sent), not len(history). Add them, and drop none.",
        id="history-trimmed",
    )


def expect_remembered(request: Message, said: list[str]) -> None:
    texts = [text_of(message) for message in request["messages"]]
    for each in said:
        times = sum(each in text for text in texts)
        expect(
            times,
            "{each} was said earlier, but the next request left it out.\n"
            "Add the question and the run's new messages to `history`, one by one or with extend.",
            id="turn-forgotten",
            each=repr(each),
        )
        expect(
            times == 1,
            "Your request has {each} in it {times} times.\n"
            "run.messages starts with what you sent. Add only the messages after those.",
            id="turn-repeated",
            each=repr(each),
            times=times,
        )


@todo(2, helpers=["agentlab.memory.save", "agentlab.storage.replace"])
def test_a_crash_while_saving_loses_nothing(agent: ModuleType, model: ScriptedModel) -> None:
    path = Path(tempfile.mkdtemp()).resolve() / "chat.json"  # in the check's scratch folder
    old = conversation() + turn(1)
    try:
        agent.save(path, old)
    except FileNotFoundError as error:
        raise NotYet(
            "`save` used a file that does not exist yet.\n"
            "Write to the draft first. Then call draft.replace(path), that way round.",
            id="draft-missing",
        ).with_traceback(error.__traceback__) from None
    expect_saved(path, old)
    new = old + turn(1)
    with watching(path) as dangers:
        agent.save(path, new)
    if dangers:
        raise dangers[0]
    expect_saved(path, new)


def expect_saved(path: Path, messages: list[Message]) -> None:
    expect(
        path.is_file(),
        "After `save`, there is no file at `path`.\nMove the draft there: draft.replace(path).",
        id="nothing-saved",
    )
    expect(
        read(path) == {"version": 1, "messages": messages},
        "After `save`, the file holds {found}.\n"
        "It should hold `text` as it is, once: that is JSON already.",
        id="saved-text-wrong",
        found=brief(path.read_text(errors="replace")),
    )


def read(path: Path) -> object:
    with suppress(OSError, ValueError):
        return json.loads(path.read_text(encoding="utf-8"))
    return None


def listeners() -> list[Listener]:
    """Python tells each function in this list of each file that is opened, moved or removed."""
    # A hook slows Python down and cannot be removed, so all the checks in a process share one.
    is_first = "agentlab_listeners" not in vars(sys)
    listening: list[Listener] = vars(sys).setdefault("agentlab_listeners", [])

    def tell(event: str, args: tuple[Any, ...]) -> None:
        for listener in listening:
            listener(event, args)

    if is_first:
        sys.addaudithook(tell)
    return listening


@contextmanager
def watching(path: Path) -> Iterator[list[NotYet]]:
    """Note each moment at which a crash would lose the file, however the learner's code writes."""
    dangers: list[NotYet] = []
    rename = os.rename

    def is_it(name: Any) -> bool:
        return not isinstance(name, int) and Path(os.fsdecode(name)).absolute() == path

    def is_near(name: Any) -> bool:
        return Path(os.fsdecode(name)).resolve().is_relative_to(path.parent)

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and is_it(args[0]) and args[2] & (os.O_WRONLY | os.O_RDWR):
            dangers.append(
                NotYet(
                    "Your code writes straight into the saved file. A crash then "
                    "leaves half of it.\n"
                    "Write a draft under another name, and then call draft.replace(path).",
                    id="writes-in-place",
                )
            )
        elif event in ("os.remove", "os.rename") and is_it(args[0]):
            dangers.append(
                NotYet(
                    "Your code takes the saved file away first. A crash then "
                    "leaves no file at all.\n"
                    "draft.replace(path) swaps them in one step.",
                    id="removes-first",
                )
            )
        elif event == "os.rename" and is_it(args[1]) and not is_near(args[0]):
            dangers.append(
                NotYet(
                    "Your draft is in another folder, and `replace` cannot cross disks.\n"
                    'Put it next to `path`, for example at path.with_suffix(".draft").',
                    id="draft-elsewhere",
                )
            )
        elif event == "os.rename" and is_it(args[1]) and read(Path(args[0])) is None:
            dangers.append(
                NotYet(
                    "The draft replaced the saved file before it was fully written.\n"
                    "Close the draft first: is your `replace` inside the `with` block?",
                    id="draft-not-closed",
                )
            )

    def rename_as_on_windows(source: Any, target: Any) -> None:
        if is_it(target):
            dangers.append(
                NotYet(
                    "Your code renames the draft. On Windows that fails once the file exists.\n"
                    "`replace` works everywhere.",
                    id="rename-not-replace",
                )
            )
        Path(source).replace(target)

    listeners().append(audit)
    vars(os)["rename"] = rename_as_on_windows
    try:
        yield dangers
    finally:
        vars(os)["rename"] = rename
        listeners().remove(audit)


@todo(3, helpers=["agentlab.memory.trim"], max_lines=20_000)
def test_old_turns_are_left_out_whole(agent: ModuleType, model: ScriptedModel) -> None:
    prompt, turns = conversation(), [turn(calls) for calls in (1, 0, 2, 1, 0)]
    turns.append([{"role": "user", "content": unique("And now? " * 150)}])  # the longest turn
    whole = prompt + flat(turns)
    # Some budgets end inside a turn, and some exactly between two.
    tails = [memory.size(prompt + whole[start:]) for start in range(1, len(whole))]
    for budget in [10 * tails[0], *tails, *(each - 1 for each in tails), 1]:
        given = copy.deepcopy(whole)
        try:
            kept = agent.trim(given, budget)
        except TypeError as error:
            raise NotYet(
                "`trim` raised {error}.\n"
                "Join and measure only lists of messages. messages[:1] and flat(turns) are such\n"
                "lists. messages[0] is a dict, and turns is a list of lists.",
                id="trim-mixes-types",
                error=repr(error),
            ).with_traceback(error.__traceback__) from None
        expect_ends_kept(kept, whole, budget)
        expect_whole_turns(kept, turns)
        expect_budget_used(kept, turns, budget)
        expect(
            given == whole,
            "`trim` changed the list that it was given, so the saved history would lose turns.\n"
            "Build a new list, and return that.",
            id="trim-changes-input",
        )


def expect_ends_kept(kept: Any, whole: list[Message], budget: int) -> None:
    expect(
        isinstance(kept, list) and all(isinstance(each, dict) for each in kept),
        "`trim` returned {kept}.\nReturn one flat list of messages: see `flat`.",
        id="trim-not-flat",
        kept=brief(kept),
    )
    expect(
        kept[:1] == whole[:1],
        "`trim` lost the system prompt.\nSet it aside first, and put it back at the front.",
        id="system-trimmed",
    )
    expect(
        kept[-1] == whole[-1],
        "With a budget of {budget}, `trim` dropped the newest question.\n"
        "Always keep the last turn at the end, even if it is the longest or does not fit.",
        id="newest-trimmed",
        budget=budget,
    )
    expect(
        kept[1] != whole[0],
        "`trim` has the system prompt twice.\nGive turns_in only the others: messages[1:].",
        id="system-twice",
    )


def expect_whole_turns(kept: list[Message], turns: list[list[Message]]) -> None:
    chosen = [each for each in turns if any(message in kept for message in each)]
    expect(
        all(message in kept for message in flat(chosen)),
        "`trim` kept only a part of a turn.\n"
        "Drop whole turns, or a result can lose its call and an answer its question.",
        id="turn-split",
    )
    expect(
        kept[1:] == flat(chosen),
        "`trim` changed the order of the messages, or added some.\n"
        "Return the turns that you keep once each, with the oldest first.",
        id="turns-reordered",
    )


def expect_budget_used(kept: list[Message], turns: list[list[Message]], budget: int) -> None:
    """Which turns go is the learner's decision, so this asks only what any sound choice does."""
    earlier = [each for each in turns[:-1] if each[0] in kept]
    dropped = [each for each in turns[:-1] if each[0] not in kept]
    expect(
        memory.size(kept) <= budget or not earlier,
        "The budget was {budget}, but `trim` kept {size} characters.\n"
        "Use `while`, to drop as many turns as it takes. Measure the prompt and the turns\n"
        "together with memory.size, and compare that with `budget`, not BUDGET.",
        id="over-budget",
        budget=budget,
        size=memory.size(kept),
    )
    expect(
        not dropped or memory.size(kept) + max(map(memory.size, dropped)) > budget,
        "The budget was {budget}, and `trim` kept only {size} characters. "
        "Any turn that it dropped would still fit.\n"
        "Stop as soon as the size is no more than the budget: join the two tests with `and`.\n"
        "Each time round, measure what is left, as one flat list of messages.",
        id="trimmed-too-much",
        budget=budget,
        size=memory.size(kept),
    )
    expect(
        turns[-2] in earlier or len(earlier) < 2,
        "`trim` dropped a short turn just before the question, but kept several older ones.\n"
        "A follow-up needs that turn most. Drop the oldest turn first, or the longest.",
        id="recent-turn-dropped",
    )


def flat(turns: list[list[Message]]) -> list[Message]:
    return [message for each in turns for message in each]


def conversation() -> list[Message]:
    return [{"role": "system", "content": unique("You help at the summit.")}]


def turn(call_count: int) -> list[Message]:
    calls = [call("get_speaker", name="Inês") for _ in range(call_count)]
    results = [
        {"role": "tool", "tool_call_id": each["id"], "content": "bio " * random.randint(5, 40)}
        for each in calls
    ]
    return [
        {"role": "user", "content": unique("Who is Inês?")},
        *([{"role": "assistant", "content": None, "tool_calls": calls}] if calls else []),
        *results,
        {"role": "assistant", "content": unique("A speaker.")},
    ]
