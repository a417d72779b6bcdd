"""Prints the benchmark tables, in Markdown. `bench/run` builds what this needs and calls it."""

import argparse
from pathlib import Path

import command
import growth
import kernels
import projection
import scripts
import versus

SECTIONS = ("peers", "steps", "projection", "scripts", "race", "growth", "command", "bindings", "limits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}")
    parser.add_argument("--cli", type=Path, required=True)
    parser.add_argument("--peers", type=Path, required=True, help="the folder that peers/build.sh filled")
    parser.add_argument("--chart", type=Path, required=True, help="where the chart of the speed-ups goes")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"unknown sections: {', '.join(sorted(unknown))}")
    for section in options.sections or SECTIONS:
        match section:
            case "peers":
                versus.report(options.cli, options.peers, options.chart)
            case "steps":
                versus.report_steps(options.cli)
            case "projection":
                projection.report(options.cli, options.peers)
            case "scripts":
                scripts.report(options.cli, options.peers)
            case "race":
                versus.report_races(options.cli)
                kernels.report(options.cli)
            case "growth":
                growth.report(options.cli)
            case "command":
                command.report(options.cli)
            case "bindings" | "limits":
                pass  # bench/run has run these, in the environment that holds the package.


if __name__ == "__main__":
    main()
