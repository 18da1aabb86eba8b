"""Every command. Each imports what it needs only when it runs."""

from wuglab.cli import experiments, people, scoring
from wuglab.cli.app import app

__all__ = ["app", "experiments", "people", "scoring"]
