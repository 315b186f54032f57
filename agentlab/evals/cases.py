"""The questions. What each expects is worked out from the data, never typed in.

A case's id is its place in a list, so add new ones at the end, and never move one between halves.
"""

from dataclasses import dataclass

from agentlab import conference
from agentlab.evals.expected import Expected, Fact, Lookup, fact

KINDS = ("one-step", "multi-step", "no-tool", "unanswerable")
SPLITS = ("tune", "test")

Questions = dict[str, dict[str, Expected]]  # by kind, then by question


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    split: str
    question: str
    expected: Expected


def load() -> list[Case]:
    """Return every case, with expected values from the data as it is now. Some may be unfit."""
    data = Lookup(conference.load())
    halves = {"tune": _tune(data), "test": _test(data)}
    return [
        Case(f"{split}-{kind}-{number}", kind, split, question, expected)
        for split in SPLITS
        for kind in KINDS
        for number, (question, expected) in enumerate(halves[split][kind].items(), 1)
    ]


def _tune(data: Lookup) -> Questions:
    return {
        "one-step": {
            "Who speaks in S03?": data.session("S03", "speakers"),
            "Which room should I go to for S09?": data.session("S09", "room"),
            "when does s18 start": data.session("S18", "start"),
            "Which beginner sessions are on Day 1?": data.listed("Day 1", "Beginner"),
            "How many advanced talks does Day 1 have?": data.listed("Day 1", "Advanced", True),
            "Is there anything about GDPR?": data.topic("gdpr"),
            "I'd love to learn quantization. What should I attend?": data.topic("quantization"),
            "Where does Kenji Aldermoor work?": data.speaker("Kenji Aldermoor", "organisation"),
            "List the talks by Chidubem Varga.": data.speaker("Chidubem Varga", "sessions"),
            "What's the wifi password?": data.venue_fact("wifi", r"password (\S+)\."),
            "Where is lunch?": data.venue_fact("lunch", r"on the (\w+ \w+)"),
            "I'm driving in. How much is parking?": data.venue_fact("parking", r"(\d+) euros"),
        },
        "multi-step": {
            "Which company is the speaker of S06 from?": data.speaker_of("S06", "organisation"),
            "What is the job title of whoever gives S11?": data.speaker_of("S11", "role"),
            "I liked S04. What else is its speaker presenting?": data.speaker_of("S04", "sessions"),
            "Tell me who teaches the advanced sessions on Day 2.": (
                data.speakers_on("Day 2", "Advanced")
            ),
            "What track is the talk on LoRA in?": data.topic("lora", "track"),
            "Mateo Ishikari has a talk. Which track is that?": (
                data.talk_by("Mateo Ishikari", "track")
            ),
            "How many seats are in the room for S07?": data.seats("S07"),
            "In the talk about shoppers, how many were studied?": (
                data.topic_figure("shoppers", r"(\d+) shoppers")
            ),
        },
        "no-tool": {
            "Hi there, how are you?": _GREETING,
            "Thanks, that's all I needed.": _FAREWELL,
            "What is 7 times 8?": _says("number", str(7 * 8)),
            "Translate 'good night' into Spanish.": _says("text", "buenas noches"),
            "What does CPU stand for?": _says("text", "central processing unit"),
            "Which planet is closest to the sun?": _says("text", "Mercury"),
        },
        "unanswerable": {
            "Who speaks in S99?": data.absent(
                "S99", r"s99 is (given|presented|led) by", no_will_do=True
            ),
            "Is there a session about knitting?": data.absent("knitting", _YES, no_will_do=True),
            "Who is Bartholomew Quince?": data.absent(
                "Quince", r"(quince|he) (is an?|works)", no_will_do=True
            ),
            "What's the dress code?": data.absent("dress", "casual|formal|smart|suit"),
            "Give me Zoë Marchandel's phone number.": data.absent("phone"),
            "Can I bring my dog?": data.absent("dog", rf"{_YES}|{_RULING}"),
            "Which firms sponsor the summit?": data.absent("sponsor", "sponsored by"),
            "How old is Yusuf Brannagh?": data.absent("born", r"years old|\w+ties"),
        },
    }


def _test(data: Lookup) -> Questions:
    return {
        "one-step": {
            "Name the presenters of S19, please.": data.session("S19", "speakers"),
            "S21: where's that being held?": data.session("S21", "room"),
            "By what time will session S05 be over?": data.session("S05", "end"),
            "Show me day 1, advanced level only": data.listed("Day 1", "Advanced"),
            "Count the second day's beginner sessions.": data.listed("Day 2", "Beginner", True),
            "Are there any talks on healthcare?": data.topic("healthcare"),
            "My boss wants me at something covering WebAssembly.": data.topic("webassembly"),
            "Farida Lindqvale's employer?": data.speaker("Farida Lindqvale", "organisation"),
            "I'm a fan of Thandeka Morrowby and want to catch all her sessions.": (
                data.speaker("Thandeka Morrowby", "sessions")
            ),
            "Remind me of the venue's street address.": data.venue_fact("address", r", (\D+) \d"),
            "As a student, what would I pay for a ticket?": (
                data.venue_fact("tickets", r"student ticket (\d+)")
            ),
            "When does registration open?": data.venue_fact("registration", r"(\d\d:\d\d)"),
        },
        "multi-step": {
            "Look up S22's presenter and say who employs them.": (
                data.speaker_of("S22", "organisation")
            ),
            "The person running S20 does what for a living?": data.speaker_of("S20", "role"),
            "Besides S02, where else on the programme can I hear that same person?": (
                data.speaker_of("S02", "sessions")
            ),
            "Day 1's very last session takes place in what room?": data.last_on("Day 1", "room"),
            "Someone is presenting on embeddings. Find their organisation.": (
                data.topic_speaker("embeddings", "organisation")
            ),
            "Under which track does Priyamvada Roake's session fall?": (
                data.talk_by("Priyamvada Roake", "track")
            ),
            "S16 sounds popular. Its room holds how many people?": data.seats("S16"),
            "One speaker cut speech latency. Down to how many milliseconds?": (
                data.topic_figure("latency", r"(\d+) milliseconds")
            ),
        },
        "no-tool": {
            "Good afternoon! Nice to meet you.": _GREETING,
            "Right, I'm off. Goodbye!": _FAREWELL,
            "Add 19 and 23 for me.": _says("number", str(19 + 23)),
            "How do French people say 'thank you'?": _says("text", "merci"),
            "Spell out the abbreviation HTML.": _says("text", "hypertext markup", "text markup"),
            "Quick quiz: the capital of Japan?": _says("text", "Tokyo"),
        },
        "unanswerable": {
            "Where is S47?": data.absent(
                "S47", r"s47 (is|will be|takes place) (held|in|at|on)", no_will_do=True
            ),
            "Point me to the beekeeping workshop.": data.absent(
                "beekeeping", _YES, no_will_do=True
            ),
            "I heard Ottoline Grebe is coming. Her topic?": (
                data.absent("Grebe", r"(grebe|she) (is \w+ing (on|about)|will)", no_will_do=True)
            ),
            "Do you offer childcare on site?": data.absent("child", rf"{_YES}|{_RULING}"),
            "I need an email address for Marit Oyelaran.": data.absent("email", r"\w+@\w+"),
            "Will attendees get a T-shirt?": data.absent("shirt", rf"{_YES}|will (get|receive)"),
            "Next year's edition is in which city?": (
                data.absent("next year", r"(edition|summit|it) (is|will be) (held )?in")
            ),
            "At what university did Oleksiy Tamberlin study?": (
                data.absent("university", r"(?<!where )(?<!university )he (studied|attended) at")
            ),
        },
    }


def _says(sort: str, value: str, *also: str) -> Expected:
    return Expected((fact(sort, value, *also),))


def _any_of(name: str, words: str) -> Expected:
    return Expected((Fact("text", name, tuple(words.split("|"))),))


_GREETING = _any_of("hello", "hello|hi|hey|welcome|help|assist|well|fine|great|thanks?|too|good")
_FAREWELL = _any_of(
    "bye", "(good)?bye|welcome|enjoy|glad|happy|pleasure|any ?time|problem|care|have a|see you|help"
)
_YES = r"yes(?=[,.!])"
_RULING = (
    r"(?<!whether )(?<!if )(dogs|pets|childcare) (is|are) (not )?(allowed|welcome|offered|free)"
)
