"""The version that reports and `--version` state. A test keeps it equal to that in pyproject.toml."""

VERSION = "0.1.0"
