"""Take keys, passwords, the home folder and the user's name out of text."""

import base64
import getpass
import json
import os
import re
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

_HIDDEN = "[hidden]"
_LONGEST = 1500  # characters in one finding
_SECRET_NAME = re.compile(r"(?i)key|token|secret|passw|credential")
_QUOTES = " \t\r\"'\u2018\u2019\u201c\u201d"
# A user with one of these names gives nothing away, and the words are needed for other things.
_ANONYMOUS = {"user", "root", "admin", "python", "agentlab", "model", "test", "code", "data"}

# What looks private even if it is not ours: a server's error can quote anything.
_SHAPES = [
    (r"(?<=://)\S+@", f"{_HIDDEN}@"),
    (r"(?i)([?&][\w-]*(?:key|token|secret|passw|sig)[\w-]*=)[^\s&\"']+", rf"\1{_HIDDEN}"),
    (r"(?i)\b(bearer|basic) +(?=[a-z]*[\d_=-]|\w{20})[\w.~+/=-]{8,}", rf"\1 {_HIDDEN}"),
    (r"(?i)(?:\b[a-z]:)?(?<![\\/])[\\/]+(?:home|users)[\\/]+[^\\/\s\"']+", "~"),
]


class Hider:
    """Call it on any text. It needs no working `.env`, as that may be what is broken."""

    def __init__(self) -> None:
        self._secrets = sorted(_secrets(), key=len, reverse=True)
        self._shapes = _SHAPES.copy()
        with suppress(ImportError):  # without python-dotenv, no check reaches a server
            from agentlab.settings import KEY_START

            self._shapes.append((rf"{KEY_START}[\w*.-]{{8,}}", _HIDDEN))
        self._homes: set[str] = set()
        self._users: set[str] = set()
        with suppress(RuntimeError):
            self._homes = {str(Path.home()), str(Path.home().resolve())}
            self._users.add(Path.home().name)
        with suppress(OSError, KeyError, ImportError):
            self._users.add(getpass.getuser())

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = _without(secret, text)
        for home in sorted(self._homes, key=len, reverse=True):
            if parts := [re.escape(part) for part in re.split(r"[\\/]+", home) if part]:
                start = r"(?<![\\/])[\\/]+" if home[0] in "\\/" else ""
                text = re.sub("(?i)" + start + r"[\\/]+".join(parts) + r"(?![\w-])", "~", text)
        for pattern, replacement in self._shapes:
            text = re.sub(pattern, replacement, text)
        for user in self._users:
            if len(user) > 1 and user.lower() not in _ANONYMOUS:
                forms = "|".join(map(re.escape, {user, quote(user)}))
                text = re.sub(rf"(?i)(?<![^\W_])(?:{forms})(?![^\W_])", "[user]", text)
        # Cut last: half of a key would no longer be recognised.
        return text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ..."


def _without(secret: str, text: str) -> str:
    if len(secret) < 8:  # "ollama" is a usual key and also a word, so it goes only where called one
        called = rf"""((?i:key|token|bearer|password)\w*[ :='"]+){re.escape(secret)}(?!\w)"""
        return re.sub(called, rf"\1{_HIDDEN}", text)
    # A message that was cut short can end in the first part of a secret.
    text = re.sub(f"(?i){re.escape(secret)}", _HIDDEN, text)
    for length in range(len(secret) - 1, 7, -1):
        text = re.sub(f"(?m){re.escape(secret[:length])}$", _HIDDEN, text)
    return text


def _secrets() -> set[str]:
    pairs = [*os.environ.items(), *urllib.request.getproxies().items()]
    with suppress(ImportError):  # without python-dotenv, no check reads .env either
        from agentlab import settings

        for text in settings.env_file().text.splitlines():  # a key behind a # is still a key
            pairs += [(line.name, line.value) for line in settings.parse(text.lstrip("# \t"))]
    found = set()
    for name, raw in pairs:
        value = re.split(r"\s#", raw)[0].strip(_QUOTES)
        if _SECRET_NAME.search(name) and not re.search("(?i)MAX_TOKENS|KEYRING|KEYBOARD", name):
            found.add(value)
        if login := re.match(r"(?:\w+://)?([^:/@]*:(.+))@", value):
            basic = base64.b64encode(unquote(login[1]).encode(errors="replace")).decode()
            found |= {login[1], login[2], unquote(login[2]), basic}
    plain = {each for each in found if each and each.isprintable()}
    return plain | {quote(each, safe="") for each in plain} | {json.dumps(e)[1:-1] for e in plain}
