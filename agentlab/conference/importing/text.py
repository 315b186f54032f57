"""Make an export's text plain, and take out what is private."""

import html
import re
import unicodedata
from functools import lru_cache

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

_LONGEST = 20_000  # characters of one text. More would fill a model's context several times.
_MARKDOWN = MarkdownIt().disable("code")  # an indent is no code here
_TAG = re.compile(r"<(/?)([a-zA-Z][\w:]*)(?=[\s/>])|<(?!!--)")
_OFTEN_OPEN = ("br", "p", "li", "hr", "img")
_BLOCKS = ["p", "div", "br", "li", "ul", "ol", "tr", "pre", "h1", "h2", "h3", "h4", "h5", "h6"]
_ENTITY = re.compile(r"&#?\w{2,8};")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")

_AT = r"(?:[@\uff20]|%40| ?[\[({] ?(?:at|@) ?[\])}] ?)"
_DOT = r"(?:\.| ?[\[({] ?dot ?[\])}] ?| dot )"
_PRIVATE = re.compile(
    "|".join(
        [
            rf"(?:mailto:)?(?<![\w.+-])[\w.+'-]{{1,64}}{_AT}(?:[\w-]{{1,63}}{_DOT})+[^\W\d_]{{2,}}",
            r"\b[\w.+-]{1,64} at (?:[\w-]{1,63} dot )+(?:com|org|net|edu|io|[a-z]{2})\b",
            r"(?<![\w+])\+\d(?:[ ().-]{0,2}\d){7,14}",  # telephone numbers
            r"(?<![\w-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}\b",
            r"\b(?:tel|telephone|phone|mobile|cell|whatsapp)\b[.: ]{1,3}"
            r"\(?\d(?:[ ()./-]{0,2}\d){6,14}",
            r"\bpasscode: ?\S+|(?<=[?&])pwd=[\w.-]+",  # the keys to a video call
        ]
    ),
    re.IGNORECASE,
)
_SUFFIX = re.compile(r"(?i)(jr|sr|ii|iii|ph\.?d|m\.?d|mba|msc|inc|ltd)\.?")
# "Doe, Jane" and "van Dam, Jo". With a full name on each side, a comma parts two people.
_SURNAME_FIRST = re.compile(r"[^\s,]+, ?[^,]+|[^,]+, ?[^\s,]+(?: \w\.)*")


class Plain(str):
    """Text that `paragraphs` has been through. A second pass would take its "<b>" for a tag."""


@lru_cache(maxsize=1024)  # a speaker's biography comes with each of their talks
def paragraphs(text: str, is_markdown: bool = False) -> str:
    """Return the text with no markup, and with a line for each paragraph or item."""
    text = text[:_LONGEST]
    if "&lt;/" in text and "</" not in text and "`" not in text:  # HTML that was escaped twice
        text = html.unescape(text)
    if is_markdown and re.search(r"[*_`#\[\\]", text):
        text = _MARKDOWN.render(text)
    text = _PRIVATE.sub("[left out]", _printable(_without_html(text)))
    return "\n".join(filter(None, (" ".join(each.split()) for each in text.splitlines())))


def line(text: str, longest: int = 200) -> str:
    """Return a title or a name as one plain line."""
    text = " ".join(_printable(_without_html(text[:_LONGEST], ("br",))).split())
    text, removed = _PRIVATE.subn("", text)
    if removed:  # "Ada <ada@example.org>" leaves its brackets behind
        text = " ".join(re.sub(r"[<(\[][ ,;]*[>)\]]", "", text).split()).strip(" ,;:-")
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def names(text: str) -> list[str]:
    """Split a list of people. A comma does not count in brackets, or beside a stronger mark."""
    text = _without_html(text[:_LONGEST])
    marks = r"[;|\n]" if re.search(r"[;|]", text) else r"[,\n]| & | and | / "
    found: list[str] = []
    for part in re.split(rf"(?:{marks})(?![^()\[\]]{{0,200}}[)\]])", text):
        name = re.sub(r"^\d+:", "", part.strip())  # "21:Ada" has the exporter's id
        if found and _SUFFIX.fullmatch(name):
            found[-1] += f", {name}"
        elif name:
            found.append(name)
    return found


def usually_one_name(text: str) -> list[str]:
    """Read a field that is meant for one person, though some put several in it."""
    found = names(text)
    is_one = len(found) == 2 and _SURNAME_FIRST.fullmatch(re.sub(r" ?\(.*", "", text.strip()))
    return [", ".join(found)] if is_one and not re.search(r"[;|\n]", text) else found


def _without_html(text: str, left_open: tuple[str, ...] = _OFTEN_OPEN) -> str:
    """A tag counts only if it is closed, so that "List<T>" and "a < b" stay as they are."""
    closed = {name.lower() for name in re.findall(r"</([\w:]+)\s*>", text)} | set(left_open)
    if not any((tag[2] or "").lower() in closed for tag in _TAG.finditer(text)):
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    marked = _TAG.sub(
        lambda tag: tag[0] if (tag[2] or "").lower() in closed else html.escape(tag[0]), text
    )
    soup = BeautifulSoup(marked, "html.parser")
    for tag in soup.find_all(True):
        if tag.name in ("script", "style"):
            tag.clear()
        elif tag.name in _BLOCKS:
            tag.insert_before("\n- " if tag.name == "li" else "\n")
            tag.insert_after("\n")
        elif tag.name in ("td", "th"):
            tag.insert_after(" ")
    return re.sub(r"(?m)^- \s+", "- ", soup.get_text())


def _printable(text: str) -> str:
    whole = text.encode(errors="ignore").decode()  # JSON can hold half an emoji
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", whole))
