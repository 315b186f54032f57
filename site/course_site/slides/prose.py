"""Read Markdown as sections, blocks and sentences, and write it as HTML with no links."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Block
from markupsafe import Markup, escape

_INNERMOST_FOLD = re.compile(r"<details\b(?:(?!<details\b).)*?</details\s*>", re.I | re.S)
_UNCLOSED_FOLD = re.compile(r"(?<!`)<details\b.*", re.I | re.S)
_SENTENCE = re.compile(
    r"""(?: `[^`]*` | \*\*.+?\*\* | \[[^]]*\] | "[^"]*" | . )+?   # none ends inside one of these
        (?: (?: (?<=[.?!]) | (?<=[.?!]\*\*) ) (?<!\b[DM]r\.) \s+ (?![a-z]) | $ )""",
    re.VERBOSE,
)

_markdown = MarkdownIt().enable(["table", "strikethrough"])
for _rule in ("link_open", "link_close", "image", "html_block"):
    _markdown.add_render_rule(_rule, lambda *_: "")
_markdown.add_render_rule("html_inline", lambda _, tokens, at, *__: str(escape(tokens[at].content)))


@dataclass
class Section:
    """What stands between one heading and the next."""

    part: str  # the `##` heading that it is under, in lower case and up to any colon
    heading: str
    is_subsection: bool = False
    blocks: list[Block] = field(default_factory=list)


def sections(path: Path) -> list[Section]:
    """Read a file, less all that it folds away. The first section is what precedes any `##`."""
    source = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    while _INNERMOST_FOLD.search(source):
        source = _INNERMOST_FOLD.sub("", source)
    found = [Section("", "")]
    for block in Block(_markdown.parse(_UNCLOSED_FOLD.sub("", source))).children:
        if block.type == "heading" and block.tag == "h2":
            found.append(Section(text(block).partition(":")[0].strip().lower(), text(block)))
        elif block.type == "heading" and block.tag != "h1":
            found.append(Section(found[-1].part, text(block), is_subsection=True))
        elif block.type not in ("heading", "html_block"):
            found[-1].blocks.append(block)
    return found


def text(block: Block) -> str:
    """Return the Markdown of a block's words, on one line."""
    words = " ".join(each.content for each in block.walk() if each.type == "inline")
    return " ".join(words.split())


def sentences(words: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(words)]


def passages(blocks: Iterable[Block]) -> list[str]:
    """Return the text of each paragraph, in a list or not."""
    return [text(each) for block in blocks for each in block.walk() if each.type == "paragraph"]


def inline(words: str) -> Markup:
    return Markup(_markdown.renderInline(words))


def html(blocks: Iterable[Block]) -> Markup:
    tokens = [token for block in blocks for token in block.to_tokens()]
    markup = _markdown.renderer.render(tokens, _markdown.options, {})
    # The speaker's window is narrow, and has none of our style sheets.
    return Markup(markup.replace("<pre>", '<pre style="white-space: pre-wrap">'))
