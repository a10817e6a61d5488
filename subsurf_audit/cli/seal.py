"""``audit seal``: record the digests of a bundle's files."""

from argparse import ArgumentParser, Namespace

from subsurf_audit.common.progress import track
from subsurf_manifests import MANIFEST_NAME, export, seal
from subsurf_manifests.manifest import shown


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE", help="the folder to seal")
    parser.add_argument(
        "--ignore",
        metavar="PATTERN",
        action="append",
        default=[],
        help="leave out files and folders that match, such as '*.log'; recorded in the manifest; may be repeated",
    )
    parser.add_argument("--export", metavar="FILE", help="also write the file list, for `sha256sum -c`")


def main(arguments: Namespace) -> int:
    manifest = seal(arguments.bundle, ignore=arguments.ignore, track=track)
    print(f"Sealed {shown(arguments.bundle)}: {manifest.summary}, listed in {MANIFEST_NAME}. The bundle's digest:")
    print(manifest.digest)
    if arguments.export:  # last, so that a list that cannot be written does not hide the seal
        export(manifest, arguments.export, folder=arguments.bundle)
    return 0
