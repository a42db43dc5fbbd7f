"""Lets `python -m codex_mcp_ls` run the command line."""

import sys

from codex_mcp_ls.cli.main import main

sys.exit(main())
