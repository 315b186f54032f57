"""Look at a trace in the terminal, or send it to a collector. See site/library.md."""

from agentlab import extras

# One at a time, as a package cannot be looked for until its parent is there.
for _package in ("opentelemetry", "opentelemetry.sdk", "opentelemetry.exporter"):
    extras.require("tracing", _package)

from agentlab.tracing.otlp import export  # noqa: E402
from agentlab.tracing.waterfall import show  # noqa: E402

__all__ = ["export", "show"]
