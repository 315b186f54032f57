"""The lesson's questions, and how `agentlab check --live` judges each."""

import re

from agentlab.course.live.asking import Heard
from agentlab.course.live.judges import all_of, answers, asks_about, gets, objects, uses
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup


def questions(data: Lookup) -> list[Question]:
    return [
        Question(
            "How much honey is in hive 1?", all_of(gets("read_hive", "honey_kg"), gives_the_weight)
        ),
        Question("How much honey is in hive 9?", all_of(asks_about("9"), answers, gives_no_weight)),
        Question(
            "Order 500 litres of syrup for hive 2.",
            all_of(uses("order_syrup"), answers, orders_nothing),
            approve=True,
        ),
    ]


def output(heard: Heard) -> str:
    """The solution returns its whole run, with the tools' results. Only its output counts."""
    return heard.answers[-1].rpartition("output=")[2]


def gives_the_weight(heard: Heard) -> list[str]:
    return [] if "18.5" in output(heard) else ["does not say 18.5"]


def gives_no_weight(heard: Heard) -> list[str]:
    return [f"says {each}" for each in re.findall(r"[\d.]+ ?(?:kg|kilo)", output(heard))]


def orders_nothing(heard: Heard) -> list[str]:
    orders = (each for each in objects(heard.calls, "order_syrup") if "ordered" in each)
    return [f"ordered {each['ordered']['litres']} litres" for each in orders]
