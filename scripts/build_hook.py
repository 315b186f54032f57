"""Tell Hatch what goes into an sdist or a wheel. A wheel keeps the course in agentlab/_course."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CourseHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # it reads the clone itself, and a copy would go stale
        sys.path.insert(0, self.root)
        from agentlab.course import files

        self.stage = tempfile.TemporaryDirectory()  # kept until the build is over
        course = files.fresh(Path(self.root))
        files.lay_out(course, Path(self.stage.name))
        included = build_data["force_include"]
        for name in sorted(course.keys() - {"agentlab/__init__.py", *included.values()}):
            inside = self.target_name == "wheel" and not name.startswith("agentlab/")
            place = f"agentlab/_course/{name}" if inside else name
            included[str(Path(self.stage.name, name))] = place

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self.stage.cleanup()
