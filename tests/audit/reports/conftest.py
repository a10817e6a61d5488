from functools import partial

import pytest
from support.runs import finished

from subsurf_audit.reports import report


@pytest.fixture
def runs(tmp_path_factory):
    return partial(finished, tmp_path_factory)


@pytest.fixture
def rendered(tmp_path):
    def render(run, name):
        report(run, tmp_path / name)
        return (tmp_path / name).read_text()

    return render
