"""What another package can add to an audit, and the packages that do. They import it from ``subsurf_audit.plugin``."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from subsurf_contracts.errors import ContractError, InputError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from subsurf_audit.harness.requirement import Requirement
    from subsurf_audit.results.model import Outcome
    from subsurf_contracts.study import Study


class Command(NamedTuple):
    """A command of ``audit``."""

    summary: str
    module: str
    """The module with its ``add_arguments(parser)`` and ``main(arguments)``, which is imported only to run it.

    ``main`` returns the exit status: 0 or ``None`` for passed, 1 for refused.
    """


class Trial(NamedTuple):
    """One planted fault, or a clean control, and what became of it."""

    title: str
    expected: str | None
    """The requirement that should refuse it; ``None`` for a control, which should pass."""
    outcomes: "tuple[Outcome, ...]" = ()
    not_run: str | None = None
    """Why it could not be tried here."""

    @property
    def refused_by(self) -> list[str]:
        """The requirements that failed or, if none did, those that are missing; without their subjects."""
        status = "failed" if any(each.status == "failed" for each in self.outcomes) else "missing"
        return list(dict.fromkeys(each.id.partition("[")[0] for each in self.outcomes if each.status == status))

    @property
    def as_expected(self) -> bool:
        """Whether the fault was refused by its own requirement, or the control passed."""
        if self.expected is None:
            return bool(self.outcomes) and all(outcome.status == "passed" for outcome in self.outcomes)
        return self.expected in self.refused_by


class Plugin(NamedTuple):
    """What a package adds. Each part is optional."""

    commands: Mapping[str, Command] = MappingProxyType({})
    requirements: Callable[[], Iterable["Requirement"]] = tuple
    """Returns what an audit must also pass."""
    notices: Callable[["Study"], Iterable[str]] = lambda _: ()
    """Returns sentences that every report of a study must show."""
    drill: Callable[[], Iterable[Trial]] = tuple
    """Returns the drill's trials for requirements that need the plugin's own work."""
    train_demo: Callable[[Path], Path] | None = None
    """Writes a simulated study into a folder, trains on it, and returns the study's path."""


@cache
def installed() -> Mapping[str, Plugin]:
    """The installed plugins, by the names of their entry points."""
    from importlib.metadata import entry_points  # here, since it is a third of the start-up of `audit verify`

    return {entry.name: _loaded(entry) for entry in entry_points(group="subsurf_audit.plugins")}


def requirements() -> dict[str, list["Requirement"]]:
    """What each installed plugin adds to an audit."""
    added = {}
    for name, plugin in installed().items():
        with _blaming(name, "cannot give its requirements"):
            added[name] = list(plugin.requirements())
    return added


def notices(study: "Study") -> list[str]:
    """What the installed plugins say of a study."""
    sentences: list[str] = []
    for name, plugin in installed().items():
        with _blaming(name, "cannot give its notices"):
            sentences += [said] if isinstance(said := plugin.notices(study), str) else said
    return sentences


@contextmanager
def _blaming(name: str, problem: str) -> Iterator[None]:
    try:
        yield
    except (ContractError, InputError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"The plugin {name} {problem} ({cause}). Mend or uninstall it.") from error


def _loaded(entry: "EntryPoint") -> Plugin:
    with _blaming(entry.name, "cannot be imported"):
        plugin = getattr(entry.load(), "PLUGIN", None)
    if not isinstance(plugin, Plugin):
        raise InputError(f"The plugin {entry.name} has no PLUGIN. Set one in {entry.value}, as docs/plugins.md shows.")
    return plugin
