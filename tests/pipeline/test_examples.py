"""The examples of the pipeline's public calls run, on a very small simulated study."""

import doctest
import inspect
import re
from pathlib import Path

import pytest

import subsurf_pipeline
from subsurf_audit import load_study
from subsurf_pipeline.drilling.feeds import write_inputs_file


@pytest.mark.parametrize("name", subsurf_pipeline.__all__)
def test_the_example_in_a_docstring_runs(name, released, monkeypatch):
    monkeypatch.chdir(released.study.parent)
    # The simulated inputs end years ago, and an example asks for the latest day.
    write_inputs_file(load_study(released.study), {"predict.max_age_days": 36_500})
    examples = doctest.DocTestParser().get_examples(inspect.getdoc(getattr(subsurf_pipeline, name)))
    assert any(f"{name}(" in example.source for example in examples)
    exec("".join(example.source for example in examples), {})


def test_the_python_in_the_pipeline_s_page_runs(released, monkeypatch):
    monkeypatch.chdir(released.study.parent.rename(released.study.parent.with_name("demo")).parent)
    page = (Path(__file__).parents[2] / "docs/pipeline.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"^```python\n(.*?)^```", page, flags=re.M | re.S)[1], names)
    channels = names["features"].history.channels(names["torch"].tensor([0]))
    assert channels.shape[:2] == (1, len(names["channel_names"](names["data"].study)))
