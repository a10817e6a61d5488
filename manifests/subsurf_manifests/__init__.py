"""SHA-256 manifests: seal a folder and verify it."""

from subsurf_manifests.bundle import Verification, export, seal, verify
from subsurf_manifests.digests import digest_files, digest_json, digest_paths, files_in
from subsurf_manifests.manifest import MANIFEST_NAME, Manifest

__all__ = [
    "MANIFEST_NAME",
    "Manifest",
    "Verification",
    "digest_files",
    "digest_json",
    "digest_paths",
    "export",
    "files_in",
    "seal",
    "verify",
]
