"""The checkpoint for module 19. Run it with `agentlab check 19`.

One scripted model plays every agent. A request's system prompt says which agent sent it.
"""

from contextlib import suppress
from itertools import count
from types import ModuleType
from typing import Any

from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    text_of,
    todo,
    unique,
    with_role,
)
from agentlab.registry import ToolError

Json = dict[str, Any]


@todo(1)
def test_an_agent_is_a_tool(agent: ModuleType, model: ScriptedModel) -> None:
    stand_in_for_charge(agent)
    check_arguments_of_run_agent(agent)
    agent.team_chat.messages += [{"role": "user", "content": "Hello!"}]
    for _ in range(2):  # the second shows whether anything is kept from the first
        question, text = unique("Who gives S03?"), unique("Nadia does.")
        model.play([call("get_session", session_id="S03")], text)
        try:
            returned = agent.ask_programme(question)
        except ToolError as error:
            expect(
                "TODO 1" not in str(error),
                "TODO 1 is not written yet.\nReplace its `raise` line with your code.",
                id="not-written",
            )
            raise NotYet(
                "ask_programme raised ToolError, though nothing had gone wrong.\n"
                'A run went well if its stop_reason is "answered".',
                id="answer-refused",
            ).with_traceback(error.__traceback__) from None
        expect(
            model.requests and is_from(agent.PROGRAMME, model.requests[0]),
            "The programme agent was never asked.\nCall run_agent, with PROGRAMME as its agent.",
            id="programme-not-asked",
        )
        sent = model.requests[0]["messages"][1:]
        expect(
            any(each["role"] == "user" and question in text_of(each) for each in sent),
            'The programme agent got no "user" message with the question.\n'
            'Give it [{"role": "user", "content": question}].',
            id="question-missing",
        )
        expect(
            len(sent) == 1,
            "The programme agent was sent other messages as well as the question.\n"
            "Its context is its own: make a new list for each call. run_agent adds the prompt.",
            id="context-shared",
        )
        expect(
            isinstance(returned, str) and text in returned and "Estrela Lab" not in returned,
            "The programme agent answered {text}, but the lead would get {returned}.\n"
            "Return run.answer alone. The look-ups must stay out of the lead's context.",
            id="not-just-the-answer",
            text=repr(text),
            returned=brief(returned),
        )
    expect(
        agent.spent["programme"] == 4,
        "The programme agent's requests were not all counted.\n"
        "Use run_agent, not act, and leave `spent` alone: the team has one budget.",
        id="helper-off-the-budget",
    )

    text = unique("It may be Nadia.")
    for ids in ([3, 3], range(1, 9)):  # these runs stop as "repeated" and as "max_rounds"
        model.play(*([call("get_session", session_id=f"S{each:02}")] for each in ids), text)
        with suppress(ToolError):
            returned = agent.ask_programme(unique("Who gives S03?"))
            expect(
                isinstance(returned, str) and returned.strip() not in ("", text),
                "The programme agent was stopped part-way, and the lead just got {returned}.\n"
                'For any stop_reason but "answered", `raise` ToolError or return a warning.',
                id="failure-hidden",
                returned=brief(returned),
            )


@todo(2)
def test_there_is_one_budget(agent: ModuleType, model: ScriptedModel) -> None:
    numbers = count()

    def look(number: int) -> int:
        """Look a number up."""
        return number

    def delegate(number: int) -> str:
        """Ask the helper."""
        return str(agent.run_agent(helper, [{"role": "user", "content": f"Do {number}."}]).answer)

    boss = agent.Agent("boss", "You delegate.", [look, delegate])
    helper = agent.Agent("helper", "You help.", [look])

    def asks(name: str, times: int = 1) -> list[Json]:
        return [call(name, number=next(numbers)) for _ in range(times)]

    def is_stopped(limit: int, *steps: Any, used: int = 0) -> bool:
        """Run the boss, after another agent has made `used` requests."""
        vars(agent)["MAX_REQUESTS"] = limit
        agent.spent.clear()
        agent.spent.update(["another"] * used)
        model.play(*steps)
        try:
            agent.run_agent(boss, [{"role": "user", "content": "Begin."}])
        except agent.OutOfBudget:
            return True
        return False

    def job() -> list[Any]:  # five requests: two by the boss, and three by the helper
        return [asks("delegate"), asks("look", 3), asks("look"), "Found.", "Done."]

    stopped = is_stopped(50, *job())
    expect(
        stopped or +agent.spent == {"boss": 2, "helper": 3},
        "In a test team, boss made 2 requests and helper 3, but `spent` holds {spent}.\n"
        'Add 1 to spent[agent.name] for each message whose role is "assistant", and for no other.',
        id="miscounted",
        spent=brief(dict(agent.spent)),
    )
    expect(
        not stopped and not is_stopped(5, *job()),
        "A job was stopped, though the budget was enough for it.\n"
        "The last request may bring the answer. Stop only when one more would be too many.",
        id="stopped-too-soon",
    )
    for limit in (4, 3, 2, 1):
        stopped = is_stopped(limit, *job())
        expect(
            stopped and len(model.requests) == limit,
            "MAX_REQUESTS was {limit}, and the team made {made}.\n"
            "`raise` OutOfBudget as soon as spent.total(), for all agents, has reached the limit.",
            id="over-budget",
            limit=limit,
            made=len(model.requests),
        )
    for used in (3, 4):
        expect(
            is_stopped(3, "Done.", used=used) and not model.requests,
            "The budget was used up, but a new agent still made a request.\n"
            "A question needs a request too, just as a tool's result does. Compare with >=.",
            id="starts-with-no-budget",
        )


@todo(3)
def test_a_colleague_takes_over(agent: ModuleType, model: ScriptedModel) -> None:
    stand_in_for_charge(agent)
    check_arguments_of_run_agent(agent)
    chat = agent.Chat(agent.LEAD)
    first, greeting = unique("I am Ada."), unique("Hello, Ada.")
    model.play(greeting)
    agent.respond(chat, first)

    def transfer(to: str) -> list[Any]:
        return [[call(f"transfer_to_{to}")], "One moment."]

    question, text = unique("Where is lunch?"), unique("On the terrace.")
    model.play(*transfer("venue"), text, then=not_after_the_answer)
    returned = agent.respond(chat, question)
    expect(
        len(model.requests) == 3 and is_from(agent.VENUE, model.requests[2]),
        "The lead passed the user to the venue desk, but the venue desk was never asked.\n"
        "Call run_agent with the agent that handed_to(run) gives.",
        id="nobody-took-over",
    )
    sent = model.requests[2]["messages"][1:]
    expect(
        [text_of(each) for each in sent] == [first, greeting, question],
        "The venue desk did not get the chat as the user left it.\n"
        "Give it `messages`: the earlier turns and the question, with nothing of the lead's run.",
        id="chat-not-passed-on",
    )
    expect(
        returned == text and [text_of(each) for each in chat.messages[-1:]] == [text],
        "The venue desk answered, but its answer was not returned and kept in the chat.\n"
        "Put the new run in `run`, and let the two lines below your code use it.",
        id="answer-lost",
    )
    expect(
        chat.agent is agent.VENUE,
        "After the hand-off, the next question would not go to the venue desk.\n"
        "Put the new agent in chat.agent.",
        id="hand-off-forgotten",
    )

    model.play(*transfer("lead"), *transfer("venue"), *transfer("lead"), text)
    expect(
        agent.respond(chat, unique("And who cooks?")) == text
        and chat.agent is agent.LEAD
        and is_from(agent.LEAD, model.requests[-1]),
        "The user was passed on several times, and the right agent did not get to answer.\n"
        "Use a loop, and ask handed_to about each new run.",
        id="only-one-hand-off",
    )
    expect(
        agent.spent.total() == len(model.requests),
        "A hand-off started a new budget, so two agents could pass the user around for ever.\n"
        "Call run_agent. Do not call act or respond, and leave `spent` alone.",
        id="budget-restarted",
    )


@todo(4)
def test_the_rule_is_fair(agent: ModuleType, model: ScriptedModel) -> None:
    """A team that is better at one thing and worse at the other is for the learner to judge."""

    def wins(alone: tuple[int, int], team: tuple[int, int]) -> bool:
        try:
            verdict = agent.team_wins(agent.Score(*alone), agent.Score(*team))
        except ZeroDivisionError as error:
            raise NotYet(
                "Your rule divided by zero, for a team with {team} and one agent with {alone}.\n"
                "A side may get none right. Deal with that first, or multiply instead.",
                id="divides-by-zero",
                team=in_words(team),
                alone=in_words(alone),
            ).with_traceback(error.__traceback__) from None
        expect(
            isinstance(verdict, bool),
            "team_wins returned {verdict}.\nReturn True or False.",
            id="not-true-or-false",
            verdict=brief(verdict),
        )
        return bool(verdict)

    for alone, team in [
        ((4, 9), (4, 17)),
        ((4, 9), (2, 9)),
        ((3, 9), (0, 17)),
        ((0, 9), (0, 17)),
        ((3, 9), (3, 9)),
    ]:
        expect(
            not wins(alone, team),
            "Your rule keeps a team with {team}, against one agent with {alone}.\n"
            "That team is no better at either, and it is more code to look after. It must lose.",
            id="no-better-team-wins",
            team=in_words(team),
            alone=in_words(alone),
        )
    for alone, team in [((0, 12), (4, 9)), ((1, 20), (4, 12))]:
        expect(
            wins(alone, team),
            "Your rule drops a team with {team}, against one agent with {alone}.\n"
            "That team is far better at both. It must win.",
            id="better-team-loses",
            team=in_words(team),
            alone=in_words(alone),
        )


def in_words(score: tuple[int, int]) -> str:
    return f"{score[0]} right in {score[1]} requests"


def is_from(who: Any, request: Json) -> bool:
    return [text_of(each) for each in with_role(request, "system")][:1] == [who.prompt]


def not_after_the_answer(request: Json) -> str:
    raise NotYet(
        "The venue desk had answered, but your code ran an agent again.\n"
        "Put each new run in `run`, and ask handed_to about that one.",
        id="hand-off-repeated",
    )


def stand_in_for_charge(agent: ModuleType) -> None:
    """The mistakes in `charge` are TODO 2's."""

    def charge(who: Any, message: Json) -> None:
        agent.spent[who.name] += message.get("role") == "assistant"

    vars(agent)["charge"] = charge


def check_arguments_of_run_agent(module: ModuleType) -> None:
    """Name a wrong argument, which would otherwise fail somewhere in the given code."""
    run_agent = module.run_agent

    def checked(agent: Any, messages: Any) -> Any:
        expect(
            isinstance(agent, module.Agent),
            "run_agent got {found} as its agent.\nGive it an Agent first, and then the messages.",
            id="not-an-agent",
            found=brief(agent),
        )
        expect(
            isinstance(messages, list) and messages and all(isinstance(m, dict) for m in messages),
            "run_agent got {found} as its messages.\n"
            'It takes a list of dicts, such as [{"role": "user", "content": question}].',
            id="not-a-list-of-messages",
            found=brief(messages),
        )
        return run_agent(agent, messages)

    vars(module)["run_agent"] = checked
