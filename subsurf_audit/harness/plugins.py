"""The interface through which another package adds commands, requirements and faults to an audit.

The entry point group ``subsurf_audit.plugins`` names a module whose ``PLUGIN`` is a :class:`Plugin`. Every audit
imports that module, so it should import nothing heavy until one of its functions is called.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from subsurf_contracts.study import Study


class Command(NamedTuple):
    """A command of ``audit``."""

    summary: str
    module: str
    """The module with its ``add_arguments(parser)`` and ``main(arguments)``, which is imported only to run it."""


class Plugin(NamedTuple):
    """What a package adds. Each part is optional."""

    commands: Mapping[str, Command] = MappingProxyType({})
    requirements: Callable[[], Iterable[Any]] = tuple
    """Returns its :class:`~subsurf_audit.harness.requirement.Requirement` objects."""
    notices: Callable[["Study"], Iterable[str]] = lambda _: ()
    """Returns sentences that every report of a study must show."""
    drill: Callable[[], Iterable[Any]] = tuple
    """Returns the drill's trials for requirements that need the plugin's own work."""
    train_demo: Callable[[Path], Path] | None = None
    """Writes a simulated study into a folder, trains on it, and returns the study's path."""


@cache
def installed() -> Mapping[str, Plugin]:
    """The installed plugins, by the names of their entry points."""
    from importlib.metadata import entry_points  # here, since it is a third of the start-up of `audit verify`

    return {entry.name: entry.load().PLUGIN for entry in entry_points(group="subsurf_audit.plugins")}
