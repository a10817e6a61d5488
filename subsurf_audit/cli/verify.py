"""``audit verify``: check a bundle against its recorded digests."""

from argparse import ArgumentParser, Namespace

from subsurf_audit.common.progress import track
from subsurf_manifests import export, verify
from subsurf_manifests.manifest import shown


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE", help="the sealed folder")
    parser.add_argument("--expect", metavar="DIGEST", help="the digest that `audit seal` printed for this bundle")
    parser.add_argument("--checksums", metavar="FILE", help="check against this sha256sum list, not the manifest")
    parser.add_argument("--export", metavar="FILE", help="if the bundle verifies, write its list for `sha256sum -c`")


def main(arguments: Namespace) -> int:
    result = verify(arguments.bundle, expect=arguments.expect, checksums=arguments.checksums, track=track)
    if not result.ok:
        print(f"Refused: {shown(arguments.bundle)} does not verify.", *result.problems, sep="\n  ")
        print("Restore the bundle from its source. If the change is yours and is meant, seal it again.")
        return 1
    if arguments.export:
        export(result.manifest, arguments.export, folder=arguments.bundle)
    pin = "is the expected one" if result.expected else "was not checked against a pin (--expect)"
    print(f"Verified {shown(arguments.bundle)}: {result.manifest.summary}. The bundle's digest {pin}:")
    print(result.digest)
    return 0
