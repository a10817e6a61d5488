"""``audit predict``: temperature from a verified bundle."""

from argparse import ArgumentParser, Namespace
from datetime import date

from subsurf_contracts.errors import InputError
from subsurf_pipeline.cli import add_compile, add_study, showing_refusal


def add_arguments(parser: ArgumentParser) -> None:
    add_study(parser, meaning="the study's TOML file or, with --inputs, a bundle's folder")
    parser.add_argument("--inputs", metavar="FILE", help="a TOML file that says where the bundle's inputs are")
    parser.add_argument("--expect", metavar="DIGEST", help="the digest that the bundle must have")
    parser.add_argument(
        "--out", metavar="FILE", help=".nc or .zarr; {day} stands for the last day (default: the candidate's path)"
    )
    when = parser.add_mutually_exclusive_group()
    when.add_argument("--window", metavar="W", default="test", help="predict this window (default: test)")
    when.add_argument(
        "--days", "--day", metavar="DAY", nargs="+", type=date.fromisoformat, help="one day, or the first and the last"
    )
    when.add_argument(
        "--latest", action="store_true", help="the newest day that the inputs allow, unless it is too old"
    )
    parser.add_argument(
        "--today", metavar="DAY", type=date.fromisoformat, help="the day of issue (default: today, UTC)"
    )
    parser.add_argument("--member", metavar="NAME", help="one member, such as a rival, in place of the blend")
    parser.add_argument("--embedding", action="store_true", help="add a U-Net's embedding and its readout")
    parser.add_argument(
        "--hazards",
        metavar="NAME",
        nargs="*",
        type=str.lower,
        help="add d26, d20, heat_potential, isothermal_layer or heatwave (with no name, the first four)",
    )
    parser.add_argument(
        "--heatwave-depth", metavar="M", type=float, help="one of the study's depths (default: the top)"
    )
    parser.add_argument("--maps", metavar="FILE", help="also draw the last day (.png, .svg, .pdf)")
    add_compile(parser)


def main(arguments: Namespace) -> int:
    from subsurf_audit.plugin.terminal import console, say
    from subsurf_pipeline import predict
    from subsurf_pipeline.prediction.hazards import OF_A_COLUMN

    days = "latest" if arguments.latest else arguments.window
    if arguments.days:
        if len(arguments.days) > 2:
            raise InputError("--days takes one day, or the first and the last of a range.")
        days = arguments.days[0], arguments.days[-1]
    names = "inputs", "expect", "member", "embedding", "heatwave_depth", "maps", "today", "device"
    screen, options = console(), {name: getattr(arguments, name) for name in names}
    hazards = OF_A_COLUMN if arguments.hazards == [] else arguments.hazards or ()
    with showing_refusal("nothing was predicted"):
        made = predict(
            arguments.study, arguments.out, days=days, hazards=hazards, compiled=arguments.compile, **options
        )
    for notice in made.notices:
        say(screen, notice, "yellow")
    say(
        screen,
        f"Predicted {made.days}{', simulated,' if made.simulated else ''} from the verified bundle {made.bundle}.",
    )
    say(screen, f"Written: {', '.join(map(str, filter(None, [made.path, made.maps])))}")
    return 0
