"""``audit probe``: what the embedding holds beyond its own inputs."""

from argparse import ArgumentParser, Namespace

from subsurf_pipeline.cli import add_study, showing_refusal


def add_arguments(parser: ArgumentParser) -> None:
    add_study(parser)
    parser.add_argument("--member", metavar="NAME", help="a U-Net (default: the first in the blend)")


def main(arguments: Namespace) -> int:
    from subsurf_pipeline import probe_embedding

    with showing_refusal("nothing was probed"):
        probe = probe_embedding(arguments.study, member=arguments.member, device=arguments.device)
    columns = "simulated columns" if probe.simulated else "columns"
    where = f"{probe.rows:,} {columns} of the stop window east of {probe.east_of:g}°E"
    print(f"R² of a ridge readout on {where}, fitted west of there:")
    print(f"  {probe.embedding:+.4f}  the embedding of {probe.member}")
    print(f"  {probe.pca:+.4f}  a PCA of its inputs, of equal width")
    return 0
