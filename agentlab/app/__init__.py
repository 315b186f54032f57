"""The finished web app: an API, a page that uses it, and what starts them. See site/parts.md."""

import sys
from typing import NoReturn

from agentlab import extras
from agentlab.errors import AgentlabError

HOST = "127.0.0.1"  # there is no login, so only this computer may connect
HOST_NAMES = (HOST, "localhost")
API_PORT, UI_PORT = 8765, 8766
MAX_CHARACTERS = 20_000  # in one message
MAX_MESSAGES = 200
MAX_BYTES = 200_000  # in one request


def require_extra() -> None:
    extras.require("app", "fastapi", "uvicorn", "streamlit")


def explain_failed_import(error: ImportError, module_name: str) -> NoReturn:
    """For a lesson's file: say how to install the extra, with no traceback if it is a script."""
    try:
        require_extra()
    except AgentlabError as missing:
        if module_name == "__main__":
            sys.exit(str(missing))
        raise missing from None
    raise error
