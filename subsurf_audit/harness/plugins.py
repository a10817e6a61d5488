"""Finds the packages that add commands, requirements and faults through the ``subsurf_audit.plugins`` entry point.

A plugin is a light module with any of these:

- ``COMMANDS``: for each command's name, its summary and its module, as in :mod:`subsurf_audit.cli`;
- ``requirements()``: the :class:`~subsurf_audit.harness.requirement.Requirement` objects that it adds to an audit;
- ``notices(study)``: sentences that every report of the study must show;
- ``train_demo(folder)``: writes a simulated study, trains on it, and returns the study's path;
- ``drill()``: the drill's trials for requirements that need the plugin's own work.
"""

from functools import cache
from typing import Any


def names() -> tuple[str, ...]:
    """The names of the installed plugins."""
    return tuple(_installed())


def offered(name: str) -> tuple[Any, ...]:
    """The attribute ``name`` of each installed plugin that has it."""
    return tuple(getattr(plugin, name) for plugin in _installed().values() if hasattr(plugin, name))


@cache
def _installed() -> dict[str, Any]:
    from importlib.metadata import entry_points  # here, since it is a third of the start-up of `audit verify`

    return {entry.name: entry.load() for entry in entry_points(group="subsurf_audit.plugins")}
