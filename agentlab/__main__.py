"""Let `python -m agentlab` stand in for the `agentlab` command."""

import sys

from agentlab.cli import main

sys.exit(main())
