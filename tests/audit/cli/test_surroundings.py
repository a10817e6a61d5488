"""Odd paths, file systems, terminals and encodings."""

import errno
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import subsurf_audit

AUDIT = [sys.executable, "-m", "subsurf_audit"]


@pytest.mark.parametrize("way", ["link/study.toml", "small/studies/study.toml"])
def test_a_step_up_means_the_same_however_the_study_is_reached(small, tmp_path, way):
    (small / "studies").mkdir()
    (small / "studies/floats").symlink_to(small / "argo")
    (tmp_path / "link").symlink_to(small / "studies")
    text = small.study.read_text().replace('path = "', 'path = "../').replace('"argo/', '"floats/../argo/')
    (small / "studies/study.toml").write_text(text)
    inputs = subsurf_audit.check(tmp_path / way).provenance.inputs
    assert {"../products/model.nc", "../argo/9900001_prof.nc"} <= inputs.keys()


def test_a_linked_part_of_a_zarr_store_is_locked_too(small, audit):
    small.load("products/model.nc").drop_encoding().to_zarr(small / "model.zarr", zarr_format=2)
    (small / "model.zarr/temperature").symlink_to(shutil.move(small / "model.zarr/temperature", small / "elsewhere"))
    assert audit("check", small.set({"products.model.path": "model.zarr"})).code == 0
    (small / "elsewhere/0.0.0.0").unlink()
    assert "model.zarr has changed" in audit("check", small.study, "--locked").text


@pytest.mark.parametrize("call", [subsurf_audit.run, subsurf_audit.check])
def test_python_gets_an_input_error_for_a_broken_link(small, call):
    (small / "argo/gone.nc").symlink_to("nowhere")
    with pytest.raises(subsurf_audit.InputError, match=r"gone\.nc: No such file"):
        call(small.study)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_in_another_encoding_is_not_taken_for_a_damaged_file(small):
    (small / "argo/9900001_prof.nc").rename(small / os.fsdecode(b"argo/caf\xe9.nc"))
    with pytest.raises(subsurf_audit.InputError, match=r"truth\.argo: .* encoding\. Rename"):
        subsurf_audit.run(small.study)


@pytest.fixture
def forbid_writing(monkeypatch):
    """Permissions do not bind root, so a read-only folder is imitated."""

    def forbid(folder):
        open_file = Path.open

        def guarded(path, mode="r", *others, **options):
            if path.parent == folder and set(mode) & set("wa+"):
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return open_file(path, mode, *others, **options)

        monkeypatch.setattr(Path, "open", guarded)
        monkeypatch.setattr(os, "access", lambda path, mode, **_: not (mode & os.W_OK and folder == Path(path)))

    return forbid


def test_a_read_only_study_can_be_checked_against_its_lock_but_not_scored(small, audit, forbid_writing, tmp_path):
    audit("check", small.study)
    forbid_writing(small.study.parent)
    assert audit("check", small.study).code == 0
    done = audit("run", small.study, "--out", tmp_path / "out")
    assert (done.code, done.out) == (2, "")
    assert "study.ledger.jsonl cannot be written, and every run is recorded there" in done.err


def test_a_file_that_cannot_be_written_is_called_by_its_own_name(small, forbid_writing):
    forbid_writing(small.study.parent)
    with pytest.raises(subsurf_audit.InputError, match=r"/study\.lock: Permission denied"):
        subsurf_audit.check(small.study)
    with pytest.raises(subsurf_audit.InputError, match=r"/study\.ledger\.jsonl cannot be written"):
        subsurf_audit.write_labels(small.study, small / "labels.parquet")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_in_a_narrow_encoding_is_whole(small, encoding):
    command = [*AUDIT, "run", small.set({"name": "海"})]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": encoding}, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"+ provenance" in done.stdout
    assert b"Passed" in done.stdout


@pytest.mark.parametrize("columns", [30, 50, 64, 80])
def test_no_terminal_is_too_narrow_for_whole_numbers(small, audit, monkeypatch, columns):
    products = tomllib.loads(small.study.read_text())["products"]
    name = "a_climatology_with_a_long_name_version_two"
    small.set({"products.climatology": None, f"products.{name}": products["climatology"]})
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    shown = audit("run", small.study).out + audit("query", small / "run", "FROM rows ORDER BY wmo LIMIT 1").out
    contrast = small.results["contrasts"][name]
    numbers = [*contrast["comparator"]["rmse"].values(), *contrast["lower_bound"].values()]
    assert [number for number in numbers if f"{number:.4f}" not in shown] == []
    assert "9900001" in shown
    assert max(map(len, re.sub(r"\x1b\[[\d;]*m|Written: .*", "", shown).splitlines())) <= columns


def test_an_error_cannot_act_on_the_terminal(small, audit):
    small.study.write_text(small.study.read_text() + '"\\u001b[2J" = 1\n')
    assert "?[2J: unknown key" in audit("run", small.study).err


def test_a_crash_is_not_mistaken_for_a_refusal():
    script = "from subsurf_audit import cli; cli.main = lambda: 1 / 0; raise SystemExit(cli.script())"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 2
    assert "ZeroDivisionError" in done.stderr
