"""What only a large run does, which is to use threads and the disk, changes no number. The data is simulated."""

import shutil

import pytest
from numpy.testing import assert_array_equal

import subsurf_audit as audit
from subsurf_contracts.errors import InputError


def numbers(value, path=()):
    """By its path, each number in ``value``. Anything else becomes part of its path."""
    if isinstance(value, dict | list | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: number for name, each in items for key, number in numbers(each, (*path, name)).items()}
    return {path: value} if isinstance(value, float | int) else {(*path, str(value)): 0}


def test_threads_blocks_and_arrays_on_disk_give_the_same_results(small, tmp_path, monkeypatch):
    elsewhere = shutil.copytree(small.set({"statistics.resamples": 2000}).parent, tmp_path / "elsewhere")
    whole = audit.run(small.study)
    for name, value in {
        "common.spilling._LARGE_BYTES": 1,
        "common.remembering._answers": type("Forgetful", (dict,), {"__contains__": lambda *_: True})(),
        "grids.sampling._TASK_VALUES": 1 << 16,
        "labels.scanning.BATCH_LEVELS": 3000,
        "labels.table._BLOCK_ROWS": 500,
        "results.store.writing._INDICATORS_AT_ONCE": 50,
        "scoring.bounds.CACHED_PROFILES": 17,
        "scoring.metrics.CACHED_PROFILES": 17,
        "scoring.resampling._FLOATS_FOR_THREADS": 1,
    }.items():
        monkeypatch.setattr(f"subsurf_audit.{name}", value)
    in_pieces = audit.run(elsewhere / "study.toml")
    first, second = (numbers(each.model_dump(exclude={"created", "provenance"})) for each in (whole, in_pieces))
    assert second == pytest.approx(first, rel=1e-9, abs=1e-12)
    for table in ("rows", "indicators"):
        one, other = (audit.query(each, f"FROM {table} ORDER BY ALL") for each in (small / "run", elsewhere / "run"))
        assert_array_equal(one["value"], other["value"])


def test_results_without_their_rows_say_so_and_the_folder_still_has_them(small):
    results = audit.run(small.set({"statistics.resamples": 200}), keep_rows=False)
    with pytest.raises(InputError, match="no stored rows"):
        results.statistics()
    assert len(audit.read_results(small / "run").statistics()) == len(results.products)


@pytest.mark.filterwarnings("error")
def test_sixty_products_are_stored_without_a_warning(small):
    again = {"role": "comparator", "path": "products/climatology.nc", "temperature": "in_situ"}
    more = {f"again_{number}": again | {"variable": "t_an", "time": "monthly_climatology"} for number in range(57)}
    assert len(audit.check(small.set({"statistics.resamples": 200}), products=more).products) == 60
