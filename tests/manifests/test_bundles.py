import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subsurf_contracts.errors import ContractError, InputError
from subsurf_manifests import MANIFEST_NAME, digest_files, export, seal, verify
from subsurf_manifests.manifest import MAX_BYTES, build, to_json

FILES = {"weights.bin": b"\0\1\2", "stats/scales.json": b"{}", ".hidden": b"", "stats/deep/mean": b"27.5"}
ODD = ["-", " lead", "trail ", "*star", "a\nb", "a\rb", "end\r", "back\\nslash", "é", "\udcff", "#hash", "\x1b[31m"]
ZERO = "0" * 64
needs_sha256sum = pytest.mark.skipif(not shutil.which("sha256sum"), reason="sha256sum is not installed")


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def bundle(tmp_path):
    seal(fill(tmp_path / "bundle", FILES))
    return tmp_path / "bundle"


def test_seal_prints_last_the_digest_that_verify_expects(audit, bundle):
    digest = audit("seal", bundle).out.splitlines()[-1]
    assert digest == verify(bundle).digest
    for spelling in (digest, f"sha256:{digest.upper()}\n"):
        assert audit("verify", bundle, "--expect", spelling).code == 0


def test_every_difference_is_named_at_once(audit, bundle):
    before = (bundle / "weights.bin").stat()
    fill(bundle, {"weights.bin": b"\0\1\3", "stats/.new": b"", f"stats/{MANIFEST_NAME}": b""})
    os.utime(bundle / "weights.bin", ns=(before.st_atime_ns, before.st_mtime_ns))
    (bundle / ".hidden").unlink()
    result = verify(bundle)
    assert not result
    assert (result.changed, result.missing) == (("weights.bin",), (".hidden",))
    assert result.extra == ("stats/.new", f"stats/{MANIFEST_NAME}")
    shown = audit("verify", bundle)
    assert shown.code == 1
    assert all(line in shown.out for line in ("changed: weights.bin", "missing: .hidden", "extra: stats/.new"))


def test_a_bundle_altered_and_sealed_again_fails_its_pin(audit, bundle):
    pin = verify(bundle).digest
    seal(fill(bundle, {"weights.bin": b"other"}))
    assert verify(bundle).ok
    refused = audit("verify", bundle, "--expect", pin)
    assert refused.code == 1
    assert pin in refused.out


def test_the_digest_is_that_of_the_specified_list(tmp_path):
    listing = f"# ignore *.log\n{hashlib.sha256(b'1').hexdigest()}  B\n{hashlib.sha256(b'2').hexdigest()}  a/c\n"
    manifest = seal(fill(tmp_path, {"a/c": b"2", "B": b"1"}), ignore=["*.log"])
    assert manifest.digest == hashlib.sha256(listing.encode()).hexdigest()


names = st.text(st.characters(exclude_characters="/\0", codec="utf-8"), min_size=1, max_size=8)


@given(st.dictionaries(names.filter(lambda name: name not in (".", "..")), st.binary(), min_size=1, max_size=5))
def test_the_digest_depends_on_names_and_bytes_alone(files):
    with tempfile.TemporaryDirectory() as scratch:
        one, other = fill(Path(scratch, "one"), files), fill(Path(scratch, "two"), dict(reversed(files.items())))
        manifest = seal(one, threads=1)
        assert seal(other, threads=3) == manifest
        export(manifest, Path(scratch, "list"), folder=one)
        assert verify(other, checksums=Path(scratch, "list"), expect=manifest.digest).ok
        (other / next(iter(files))).rename(other / "a longer name")
        assert seal(other).digest != manifest.digest


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda path: path.symlink_to("weights.bin"), "symlink"),
        (lambda path: path.symlink_to("stats"), "symlink"),
        (lambda path: path.symlink_to("nowhere"), "symlink"),
        (os.mkfifo, "special file"),
    ],
)
@pytest.mark.parametrize("command", ["seal", "verify"])
def test_links_and_special_files_are_refused(audit, bundle, command, make, kind):
    make(bundle / "odd")
    refused = audit(command, bundle)
    assert refused.code == 1
    assert f"{kind}: odd" in refused.text


@pytest.mark.parametrize("name", ["weights.bin", "stats", MANIFEST_NAME])
def test_a_link_to_the_same_bytes_does_not_verify(audit, bundle, tmp_path, name):
    (bundle / name).symlink_to((bundle / name).rename(tmp_path / "moved"))
    assert audit("verify", bundle).code == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "empty"),
        ({"../outside": ZERO}, "leaves the bundle"),
        ({"/outside": ZERO}, "leaves the bundle"),
        ({"stats//scales.json": ZERO}, "not a plain relative path"),
        ({"weights.bin": "abc"}, "not a SHA-256 digest"),
    ],
)
def test_an_unsafe_manifest_is_refused_though_its_digest_is_consistent(bundle, files, cause):
    (bundle / MANIFEST_NAME).write_text(to_json(build(files, ())))
    with pytest.raises(ContractError, match=cause):
        verify(bundle)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda stored: stored["files"].append(stored["files"][0]), "duplicate entry: .hidden"),
        (lambda stored: stored["files"].pop(), "edited"),
        (lambda stored: stored["ignore"].append("*.py"), "edited"),
        (lambda stored: stored.update(note="x"), "damaged"),
        (lambda stored: stored.update(ignore="*"), "damaged"),
        (lambda stored: stored["files"][0].update(path=3), "damaged"),
        (lambda stored: stored["files"][0].update(path="\ud800"), "damaged"),
        (lambda stored: stored.pop("digest"), "damaged"),
    ],
)
def test_an_edited_manifest_is_refused(audit, bundle, edit, cause):
    stored = json.loads((bundle / MANIFEST_NAME).read_text())
    edit(stored)
    (bundle / MANIFEST_NAME).write_text(json.dumps(stored))
    refused = audit("verify", bundle)
    assert refused.code == 1
    assert cause in refused.err


@pytest.mark.parametrize("content", [b"", b"[]", b"3", b"\xff", b"[" * 5000, b'{"format": 1, "format": 1}'], ids=len)
def test_a_damaged_manifest_is_refused(bundle, content):
    (bundle / MANIFEST_NAME).write_bytes(content)
    with pytest.raises(ContractError, match="damaged"):
        verify(bundle)


def test_an_oversized_manifest_is_refused(bundle):
    os.truncate(bundle / MANIFEST_NAME, MAX_BYTES + 1)
    with pytest.raises(ContractError, match="limit of 256 MiB"):
        verify(bundle)


def test_an_empty_folder_is_not_sealed(audit, tmp_path):
    assert audit("seal", tmp_path).code == 1
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_checked_exits_with_2(audit, bundle, tmp_path):
    for words in ([tmp_path], [""], [tmp_path / "no"], [bundle, "--expect", ""], [bundle, "--checksums", tmp_path]):
        assert audit("verify", *words).code == 2
    (bundle / MANIFEST_NAME).write_text('{"format": 2}')
    newer = audit("verify", bundle)
    assert newer.code == 2
    assert "Upgrade" in newer.err


def test_ignore_rules_are_recorded_and_shown(audit, bundle):
    plain = verify(bundle).digest
    assert audit("seal", bundle, "--ignore", "*.log", "--ignore", "cache/").code == 0
    fill(bundle, {"stats/run.log": b"", "stats/cache/a": b""})
    assert "ignoring *.log, cache" in audit("verify", bundle).out
    assert verify(bundle).ok
    assert not verify(bundle, expect=plain).ok


def test_odd_names_cannot_forge_a_line_or_act_on_the_terminal(audit, bundle):
    lines = audit("verify", fill(bundle, dict.fromkeys(ODD, b""))).out.splitlines()
    assert len(lines) == len(ODD) + 2
    assert all(line.isprintable() for line in lines)


@needs_sha256sum
def test_sha256sum_checks_the_exported_list(audit, bundle, tmp_path):
    fill(bundle, dict.fromkeys(ODD, b"odd"))
    assert audit("seal", bundle, "--ignore", "*.log", "--export", tmp_path / "sums").code == 0
    assert verify(bundle, expect=digest_files([tmp_path / "sums"])[tmp_path / "sums"]).ok
    check = ["sha256sum", "--strict", "--status", "-c", tmp_path / "sums"]
    assert subprocess.run(check, cwd=bundle, stdin=subprocess.DEVNULL).returncode == 0
    assert subprocess.run(check, cwd=fill(bundle, {"a\nb": b""}), stdin=subprocess.DEVNULL).returncode == 1


@needs_sha256sum
@pytest.mark.parametrize("style", ["--text", "--binary", "--tag"])
def test_a_list_from_sha256sum_verifies(audit, tmp_path, style):
    fill(tmp_path, FILES | dict.fromkeys(ODD, b"odd"))
    listed = subprocess.check_output(["sha256sum", style, *(f"./{name}" for name in [*FILES, *ODD])], cwd=tmp_path)
    (tmp_path / "SHA256SUMS").write_bytes(listed.replace(b"\n", b"\r\n"))
    assert audit("verify", tmp_path, "--checksums", tmp_path / "SHA256SUMS").code == 0
    assert verify(fill(tmp_path, {"new": b""}), checksums=tmp_path / "SHA256SUMS").extra == ("new",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "empty"), ("md5 a", "line 1"), (f"{ZERO}  ../a", "leaves"), (f"{ZERO}  a\n{ZERO}  ./a", "duplicate")],
)
def test_an_unsafe_list_is_refused(bundle, tmp_path, text, cause):
    (tmp_path / "sums").write_text(text)
    with pytest.raises(ContractError, match=cause):
        verify(bundle, checksums=tmp_path / "sums")


@pytest.mark.parametrize("name", ["weights.bin", "SHA256SUMS", MANIFEST_NAME])
def test_an_export_never_breaks_the_seal(audit, bundle, name):
    assert audit("verify", bundle, "--export", bundle / name).code == 2
    assert verify(bundle).ok


KILLED = """
import os, signal, sys
from subsurf_audit.cli import main
calls = iter(range(int(sys.argv[1]), -1, -1))
os.fsync = lambda _: next(calls) or os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[2:])
"""


@pytest.mark.parametrize("finished_writes", [0, 1], ids=["seal", "export"])
@pytest.mark.parametrize("size", [0, 1, 12, 70, None])
def test_what_a_killed_seal_leaves_is_reported_and_never_sealed(bundle, caplog, finished_writes, size):
    digest = seal(bundle, ignore=["SUMS"]).digest
    words = ["seal", bundle, "--ignore", "SUMS", "--export", bundle / "SUMS"]
    assert subprocess.run([sys.executable, "-c", KILLED, str(finished_writes), *words]).returncode == -9
    (leftover,) = verify(bundle).extra
    (bundle / leftover).write_bytes((bundle / leftover).read_bytes()[:size])
    assert seal(bundle, ignore=["SUMS"]).digest == digest
    assert verify(bundle).ok
    assert leftover in caplog.text


def test_a_file_that_only_resembles_a_leftover_is_sealed(bundle):
    own = {
        ".0123456789ab.partial.json": b'{"epoch": 3}',
        "stats/.0123456789ab.partial": b"notes",
        ".0123456789ab.partial.txt": b"{",
        ".weights.partial.json": b"{",
        "0123456789ab.partial.json": b"",
    }
    assert seal(fill(bundle, own)).files.keys() == FILES.keys() | own.keys()
    assert verify(bundle).ok


def test_an_export_replaces_its_own_earlier_list(audit, bundle, tmp_path):
    assert audit("seal", bundle, "--export", tmp_path / "sums").code == 0
    (bundle / ".hidden").unlink()
    digest = seal(fill(bundle, {"weights.bin": b"retrained", "new": b""})).digest
    assert audit("verify", bundle, "--export", tmp_path / "sums").code == 0
    assert hashlib.sha256((tmp_path / "sums").read_bytes()).hexdigest() == digest


@pytest.mark.parametrize(
    "edit",
    [
        lambda _: b"my notes",
        lambda _: b"",
        lambda _: f"{ZERO}  download.tar\n".encode(),
        lambda listing: listing + b"# checked on Monday\n",
        lambda listing: listing + f"{ZERO}  another\n".encode(),
    ],
)
@pytest.mark.parametrize("command", ["seal", "verify"])
def test_an_export_leaves_any_other_file_alone(audit, bundle, tmp_path, command, edit):
    export(verify(bundle).manifest, tmp_path / "sums", folder=bundle)
    (tmp_path / "sums").write_bytes(content := edit((tmp_path / "sums").read_bytes()))
    refused = audit(command, bundle, "--export", tmp_path / "sums")
    assert (refused.code, "left alone" in refused.err, (tmp_path / "sums").read_bytes()) == (2, True, content)


@pytest.mark.parametrize("target", ["sums", "nowhere"])
def test_an_export_neither_follows_nor_replaces_a_link(audit, bundle, tmp_path, target):
    export(verify(bundle).manifest, tmp_path / "sums", folder=bundle)
    earlier = (tmp_path / "sums").read_bytes()
    (tmp_path / "link").symlink_to(target)
    assert audit("seal", fill(bundle, {"new": b""}), "--export", tmp_path / "link").code == 2
    assert ((tmp_path / "link").is_symlink(), (tmp_path / "nowhere").exists()) == (True, False)
    assert (tmp_path / "sums").read_bytes() == earlier


def test_digests_match_hashlib_for_many_small_files_and_a_large_one(tmp_path):
    files = {f"{index}": b"x" * index for index in range(1200)} | {"large": os.urandom(9 << 20)}
    fill(tmp_path, files)
    expected = {tmp_path / name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert list(digest_files(iter(expected)).items()) == list(expected.items())


def test_what_is_not_a_file_has_no_digest(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "absent"):
        with pytest.raises(InputError, match=name):
            digest_files([tmp_path / name])


def test_verifying_imports_nothing_heavy(bundle):
    script = "import sys; from subsurf_audit.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, "verify", bundle], text=True).split()
    assert "Verified" in printed
    assert not {"numpy", "pydantic", "rich"} & set(printed)
