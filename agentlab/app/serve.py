"""One of the app's two processes. `launcher` starts it, and it ends if the launcher does.

Usage: python -m agentlab.app.serve api|ui LAUNCHER_PID API_PORT UI_PORT WIRE [TOOLS ...]
"""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from agentlab.app import HOST, HOST_NAMES

_STREAMLIT = [
    f"--server.address={HOST}",
    *(f"--server.allowedHosts={name}" for name in HOST_NAMES),
    "--server.enableCORS=true",  # true means that other sites are refused
    "--server.headless=true",
    "--server.fileWatcherType=none",
    "--browser.gatherUsageStats=false",
    "--client.toolbarMode=minimal",
    "--client.showErrorLinks=false",
    "--logger.hideWelcomeMessage=true",
    "--logger.level=warning",
    "--runner.fastReruns=false",  # one run of the page at a time, as none of them waits
    "--runner.postScriptGC=false",  # the page runs often while a local model needs the CPU
    "--theme.light.primaryColor=#1d4ed8",  # with one for each, it follows the system's choice
    "--theme.dark.primaryColor=#7cb0ff",
    "--theme.paddingTop=0.5rem",
    "--theme.paddingBottom=0",
]


def _api(port: int, wire: bool, tools: list[str]) -> None:
    import uvicorn

    from agentlab import catalog, console
    from agentlab.app import api

    console.prepare(wire)
    uvicorn.run(api.create(catalog.load(*tools)), host=HOST, port=port, log_level="warning")


def _ui(port: int, api_port: int) -> None:
    from streamlit import net_util
    from streamlit.web import cli

    # When another site's page tries to connect, Streamlit asks the internet for this computer's
    # address, to compare the two. It has no setting for that.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    page = Path(__file__).parent / "ui" / "page.py"
    cli.main(["run", str(page), f"--server.port={port}", *_STREAMLIT, "--", str(api_port)])


def _end_with(pid: int) -> None:
    """A launcher that is killed has no chance to stop us."""
    with suppress(psutil.Error):
        launcher = psutil.Process(pid)
        while launcher.is_running() and launcher.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


def main() -> None:
    launcher, api_port, ui_port, wire = map(int, sys.argv[2:6])
    threading.Thread(target=_end_with, args=[launcher], daemon=True).start()
    if sys.argv[1] == "api":
        _api(api_port, bool(wire), sys.argv[6:])
    else:
        _ui(ui_port, api_port)


if __name__ == "__main__":
    main()
