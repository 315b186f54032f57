"""Choose a module's slides from its lesson, its recorded run and its teaching notes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from markdown_it.tree import SyntaxTreeNode as Block
from markupsafe import Markup

from agentlab.course.modules import Module
from agentlab.errors import AgentlabError
from course_site import parts, recordings
from course_site.slides import exhibits, prose
from course_site.slides.prose import Section

LEAD = 150  # the most characters in the words above an exhibit
_LABEL = r"\*\*{}(?::\*\*|\*\*:?)\s*(.+)"  # such as "**Ask:** Why?"
_LEANS_BACK = re.compile(r"\W*(It|Its|This|That|And|But)\b")  # on the sentence before
_LINK_TARGET = re.compile(r"\]\([^)]*\)")


@dataclass
class Slide:
    heading: str  # in Markdown, as is the lead
    body: Markup
    notes: Markup
    lead: str = ""
    kind: str = ""  # a class in slides.css

    @property
    def top(self) -> tuple[Markup, Markup]:
        return prose.inline(self.heading), prose.inline(self.lead)


def slides(module: Module) -> list[Slide]:
    opening, *lesson = prose.sections(module.lesson)
    notes = [block for each in prose.sections(module.teaching_notes) for block in each.blocks]
    found = [_cover(module, opening, notes)]
    for section in lesson:
        if section.part == "the exercise":
            if not section.is_subsection:
                steps = [each for each in lesson if each.part == section.part]
                found += [*_recorded(module), *_point(notes), _exercise(module, steps)]
            found += _exhibited(module, section, exhibits.is_diagram)
        elif section.is_subsection and section.part != "the idea":
            continue  # an aside, for those who read the lesson
        elif section.part == "run it":
            found += _demonstrated(module, section, notes)
        elif section.part == "checkpoint":
            found += [*_question(notes), _checkpoint(module, section)]
        elif section.part not in ("try this", "stuck?"):
            found += _explained(module, section)
    return found


def _cover(module: Module, opening: Section, notes: list[Block]) -> Slide:
    minutes = re.search(r"About \d+ minutes", " ".join(prose.passages(opening.blocks)))
    title = prose.inline(re.sub(r"^\d+\. ", "", module.title))
    body = parts.render("slide-cover", module=module, title=title, minutes=minutes)
    return Slide("", Markup(body), prose.html(notes), kind="cover")


def _explained(module: Module, section: Section) -> list[Slide]:
    """Show a section's exhibits, and its sentences that have bold type. Or else, how it starts."""
    found = _exhibited(module, section)
    passages = prose.passages(section.blocks)
    leads = " ".join(slide.lead for slide in found)
    stressed = [each for passage in passages for each in _stressed(passage) if each not in leads]
    if not (found or stressed or section.is_subsection) and passages:
        stressed = prose.sentences(passages[0])[:2]
    if stressed:
        found.append(Slide(section.heading, _bullets(stressed), prose.html(section.blocks)))
    return found


def _stressed(passage: str) -> list[str]:
    """Return the sentences that have bold type, each with what it needs to make sense."""
    found = []
    sentences = prose.sentences(passage)
    for previous, sentence in zip(["", *sentences], sentences, strict=False):
        if "**" not in sentence:
            continue
        if not _LEANS_BACK.match(sentence) or "**" in previous:
            found.append(sentence)
        elif previous or sentence.startswith("This"):  # which may point at an exhibit
            found.append(f"{previous} {sentence}".strip())
    return found


def _demonstrated(module: Module, section: Section, notes: list[Block]) -> list[Slide]:
    found = _exhibited(module, section, lambda block: exhibits.language(block) == "console")
    from_show = dropwhile(lambda block: not _labelled("Show", [block]), notes)
    demonstration = prose.html(takewhile(lambda block: block.type != "table", from_show))
    if found:
        found[0].notes = demonstration + found[0].notes
    return found


def _exhibited(
    module: Module, section: Section, is_wanted: Callable[[Block], bool] = lambda _: True
) -> list[Slide]:
    """Give each exhibit a slide, with the prose on either side of it as its notes."""
    found: list[Slide] = []
    before: list[Block] = []  # what has come since the last exhibit
    for block in section.blocks:
        command = ""
        if before and exhibits.language(before[-1]) == "sh" and exhibits.language(block) == "text":
            command = "".join(f"$ {line}\n" for line in before.pop().content.splitlines())
        bodies = exhibits.of(block, module.lesson, command) if is_wanted(block) else []
        if not bodies:
            before.append(block)
            if found:
                found[-1].notes += prose.html([block])
            continue
        lead = _lead(before, block)
        for body in bodies:
            found.append(Slide(section.heading, body, prose.html(before), lead))
        before = []
    return found


def _lead(before: list[Block], exhibit: Block) -> str:
    """Return the paragraph before an exhibit or, if that is long, the sentence that suits it."""
    if not before or before[-1].type != "paragraph" or not (words := prose.text(before[-1])):
        return ""
    choices = [words]
    if words.endswith(":"):
        choices.append(prose.sentences(words)[-1])
    elif exhibits.is_diagram(exhibit):
        choices.append(prose.sentences(words)[0])
    return next((each for each in choices if len(_LINK_TARGET.sub("", each)) <= LEAD), "")


def _recorded(module: Module) -> list[Slide]:
    try:
        runs = recordings.load(module.slug)
    except AgentlabError:
        return []  # steps.py warns of it
    found = []
    for run in runs[:1]:
        for number, frame in enumerate(recordings.frames(run), 1):
            heading = f"A recorded run: request {number} of {len(run.requests)}"
            body = parts.render("slide-request", run=run, frame=frame)
            notes = parts.render("slide-request-notes", run=run, frame=frame)
            found.append(Slide(heading, Markup(body), Markup(notes), kind="recorded"))
    return found


def _labelled(label: str, notes: list[Block]) -> str:
    """Return the rest of the paragraph after a label in the teaching notes."""
    matches = (re.search(_LABEL.format(label), each, re.I) for each in prose.passages(notes))
    return next((match[1] for match in matches if match), "")


def _point(notes: list[Block]) -> list[Slide]:
    if not (words := _labelled("The point", notes)):
        return []
    point, *rest = prose.sentences(words)
    if rest and len(point) < 60:  # too short to be all of it
        point += f" {rest[0]}"
    mistaken_ideas = prose.html(block for block in notes if block.type == "table")
    return [Slide("The point", _statement(point[0].upper() + point[1:]), mistaken_ideas)]


def _question(notes: list[Block]) -> list[Slide]:
    if not (question := _labelled("Ask", notes)):
        return []
    return [Slide("A question", _statement(question), prose.inline(_labelled("Answer", notes)))]


def _exercise(module: Module, steps: list[Section]) -> Slide:
    """This one stays up while the class works."""
    headings = [each.heading for each in steps if each.heading.upper().startswith("TODO")]
    todos = _bullets([re.sub(r"^(\w+ \d+):", r"**\1**", each) for each in headings])
    notes = Markup().join(
        Markup("<h4>{}</h4>{}").format(prose.inline(each.heading), prose.html(each.blocks))
        for each in steps
    )
    starter = module.starter.relative_to(module.root).as_posix()
    lead = f"Edit `{starter}`, then run `agentlab check {module.number}`."
    return Slide(steps[0].heading, todos, notes, lead, kind="todos")


def _checkpoint(module: Module, section: Section) -> Slide:
    skills = prose.passages(block for block in section.blocks if block.type.endswith("_list"))
    lead = f"Once `agentlab check {module.number}` passes, you can:"
    return Slide(section.heading, _bullets(skills), prose.html(section.blocks), lead)


def _bullets(items: list[str]) -> Markup:
    items = [re.sub("[:;]$", ".", each) for each in items]
    rows = (Markup("<li>{}</li>").format(prose.inline(each)) for each in items)
    return Markup("<ul>{}</ul>").format(Markup().join(rows))


def _statement(words: str) -> Markup:
    spans = (Markup("<span>{} </span>").format(prose.inline(s)) for s in prose.sentences(words))
    return Markup('<p class="statement">{}</p>').format(Markup().join(spans))
