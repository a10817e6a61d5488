"""The public names are documented, and the examples in their docstrings are true."""

import ast
import doctest
import inspect
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import subsurf_audit
from subsurf_audit.grids import grid_from_array, open_grid, sample
from subsurf_audit.labels import build_labels

EXPORTED = {name: getattr(subsurf_audit, name) for name in subsurf_audit.__all__}
EXPORTED |= {each.__name__: each for each in (build_labels, grid_from_array, open_grid, sample)}
FUNCTIONS = [name for name, each in EXPORTED.items() if inspect.isfunction(each)]
CLASSES = [name for name, each in EXPORTED.items() if inspect.isclass(each) and not issubclass(each, Exception)]
SLOW_OR_NETWORKED = {"probe_model", "demo", "drill", "fetch", "use_scheduler", "prepare"}
ROOT = Path(__file__).parent.parent


def examples_in(file):
    """The name and docstring of each function or class that has an example. The file is not imported."""
    if ">>>" in (source := file.read_text(encoding="utf-8")):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and ">>>" in (ast.get_docstring(node) or ""):
                yield node.name, ast.get_docstring(node)


def docstrings_with_examples():
    """Every one outside the pipeline, whose own are run with its tests."""
    for package in ("subsurf_audit", "contracts/subsurf_contracts", "manifests/subsurf_manifests"):
        for file in sorted((ROOT / package).rglob("*.py")):
            module = ".".join(file.relative_to((ROOT / package).parent).with_suffix("").parts)
            yield from ((module, name) for name, _ in examples_in(file))


def entries(name, section):
    """The unindented lines of one section of a numpydoc docstring."""
    parts = re.split(r"^(\w+)\n-{3,}\n", inspect.getdoc(EXPORTED[name]), flags=re.MULTILINE)
    return re.findall(r"^\S.*", dict(zip(parts[1::2], parts[2::2], strict=True)).get(section, ""), flags=re.MULTILINE)


def names_in(name, section):
    return [each for line in entries(name, section) for each in line.partition(" : ")[0].split(", ")]


@pytest.fixture(scope="module")
def audited(_small_study, tmp_path_factory):
    """The small simulated study with a finished run, as `audit demo` leaves a larger one."""
    folder = shutil.copytree(_small_study, tmp_path_factory.mktemp("examples") / "small")
    subsurf_audit.run(folder / "study.toml")
    return folder


def test_importing_the_package_loads_none_of_its_names():
    code = "import sys, subsurf_audit; print(*(name for name in sys.modules if name.startswith(('subsurf', 'numpy'))))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["subsurf_audit"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_each_parameter_and_what_it_returns(name):
    assert names_in(name, "Parameters") == list(inspect.signature(EXPORTED[name]).parameters)
    assert entries(name, "Returns") or inspect.isgeneratorfunction(inspect.unwrap(EXPORTED[name]))


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_has_the_attributes_that_it_documents(name):
    documented, kind = names_in(name, "Attributes"), EXPORTED[name]
    assert documented
    assert set(documented) <= {*kind.model_fields, *dir(kind)}


def test_every_public_name_has_an_example():
    assert [name for name, each in EXPORTED.items() if ">>>" not in each.__doc__] == []


@pytest.mark.parametrize(("module", "name"), list(docstrings_with_examples()))
def test_the_example_gives_what_it_shows(module, name, audited, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(audited, tmp_path / "small"))
    home = import_module(module)
    (docstring,) = [each for found, each in examples_in(Path(home.__file__)) if found == name]
    names = {} if name in EXPORTED else dict(vars(home))  # a public example must show its own imports
    test = doctest.DocTestParser().get_doctest(docstring, names, name, None, None)
    assert any("import " not in each.source for each in test.examples), "an import alone is no example"
    assert any(doctest.SKIP in example.options for example in test.examples) == (name in SLOW_OR_NETWORKED)
    for example in test.examples:
        compile(example.source, name, "exec")
    said = []
    assert not doctest.DocTestRunner(verbose=False).run(test, out=said.append).failed, "".join(said)
