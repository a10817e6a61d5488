"""A plugin of another package, installed as pip would leave it. The data is simulated."""

import sys

import pytest

from subsurf_audit.harness import plugins

SOURCE = """
from subsurf_audit.plugin import Command, Plugin
from subsurf_audit.plugin.requirements import Requirements

declared = Requirements()
declared.add("provenance.named", "It has a name.", remedy="Give one.", faults=[])(lambda audit, _: audit.study.name)
add_arguments, main = (lambda parser: None), (lambda arguments: print("hello"))
PLUGIN = Plugin({"hello": Command("say hello", __name__)}, lambda: declared, lambda study: "One sentence.")
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "mine-1.dist-info").mkdir(parents=True)
    (site / "mine-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    monkeypatch.syspath_prepend(site)

    def write(source):
        (site / "my_plugin.py").write_text(source or "")
        (site / "mine-1.dist-info/entry_points.txt").write_text(
            "[subsurf_audit.plugins]\nmine = my_plugin" if source else ""
        )
        plugins.installed.cache_clear()

    yield write
    sys.modules.pop("my_plugin", None)
    plugins.installed.cache_clear()


def test_a_locked_run_is_refused_without_the_plugin_that_it_was_locked_with(install, small, audit):
    install(SOURCE)
    assert (audit("hello").code, audit("check", small.study).text.count("One sentence.")) == (0, 1)
    assert audit("check", small.study, "--locked").code == 0
    install(None)
    done = audit("check", small.study, "--locked")
    assert (done.code, "the plugin mine is no longer installed" in done.text) == (1, True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("provenance.named", "mine.named", "begin with one of the gates"),
        ("provenance.named", "support.labels", "must be new"),
        ("PLUGIN =", "COMMANDS =", "has no PLUGIN"),
        ("declared = Requirements()", "import absent_module", "cannot be imported"),
        ('"One sentence."', "1 / 0", "mine cannot give its notices (ZeroDivisionError"),
        ("lambda: declared", "lambda: 1 / 0", "mine cannot give its requirements (ZeroDivisionError"),
    ],
)
def test_a_mistake_in_a_plugin_is_named(install, small, audit, old, new, cause):
    install(SOURCE.replace(old, new))
    done = audit("check", small.study)
    assert (done.code, cause in done.text) == (2, True)
