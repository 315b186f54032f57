"""The files of a learner's own project, from the templates in `project/`."""

import json
import re
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from agentlab import settings
from agentlab.course.files import from_templates


def files(name: str) -> dict[str, bytes]:
    """Return each file's name and content. A template's "dot." stands for a leading dot."""
    made = from_templates("project", name=name, source=source())
    return {re.sub(r"^dot\.", ".", file): content for file, content in made.items()}


def source() -> str | None:
    """Return the address that this agentlab came from, if it can be installed from there again."""
    if (course := settings.course_source()).name != "_course":  # it runs from a clone
        return course.as_uri()
    try:  # installers note this for a path or a URL, but not for a name
        noted = json.loads(
            metadata.distribution("agentlab-workshop").read_text("direct_url.json") or ""
        )
    except (metadata.PackageNotFoundError, ValueError):
        return None
    parts = urlsplit(noted["url"])
    if parts.scheme == "file" and not Path(url2pathname(parts.path)).exists():
        return None
    url = re.sub(r"^(https?://)[^/]*@", r"\1", noted["url"])  # a token may stand there
    if vcs := noted.get("vcs_info"):
        url = url.replace("file:///", "file://localhost/")  # Python 3.11's pip wants a host
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return url + (f"#subdirectory={noted['subdirectory']}" if noted.get("subdirectory") else "")
