"""Sums of several steps. Each step takes its input from the result of the one before."""

from agentlab.servers.practice.script import Play, Turn, call, script

_A, _B, _C, _D = (rf" ?(?P<{name}>-?\d{{1,15}}(?:\.\d{{1,15}})?) ?" for name in "abcd")
_TIMES = "[*x\u00d7]"


@script(
    "What is 15 + 25 then multiply by 2?",
    rf"what('s| is){_A}\+{_B},? (and )?then (?P<step>multiply|divide)( it)? by{_C}",
)
def one_step_then_another(turn: Turn) -> Play:
    a, b, c = _numbers(turn, "abc")
    [total] = yield [call("add", a=a, b=b)]
    [result] = yield [call(turn.slots["step"].lower(), a=total, b=c)]
    return f"The answer is {result}."


@script("What is 10 + 20 * 0 - 4?", rf"what('s| is){_A}\+{_B}{_TIMES}{_C}-{_D}")
def multiplication_first(turn: Turn) -> Play:
    a, b, c, d = _numbers(turn, "abcd")
    [product] = yield [call("multiply", a=b, b=c)]
    [total] = yield [call("add", a=a, b=product)]
    [result] = yield [call("subtract", a=total, b=d)]
    return f"The answer is {result}."


@script("What is (2 + 3) * (4 + 5)?", rf"what('s| is) \({_A}\+{_B}\) ?{_TIMES} ?\({_C}\+{_D}\)")
def two_sums_at_once(turn: Turn) -> Play:
    a, b, c, d = _numbers(turn, "abcd")
    left, right = yield [call("add", a=a, b=b), call("add", a=c, b=d)]
    [result] = yield [call("multiply", a=left, b=right)]
    return f"The answer is {result}."


def _numbers(turn: Turn, names: str) -> list[float]:
    typed = (turn.slots[name] for name in names)
    return [float(each) if "." in each else int(each) for each in typed]
