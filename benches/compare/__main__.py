"""Prints the benchmark's tables as Markdown, each with its method."""

import argparse
import os
import platform
from importlib.metadata import version

from . import accuracy, jobs, speed
from .service import command
from .timing import Stopwatch

PACKAGES = ["numpy", "scipy", "whittaker-eilers", "celerite2", "PyWavelets", "scikit-learn"]
PARTS = ["accuracy", "speed", "jobs"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benches/compare/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--quick", action="store_true", help="small scans, once each: shows only that it all runs")
    parser.add_argument("--cpu", action="store_true", help="report CPU time, which a busy machine disturbs less")
    parser.add_argument("--seed", type=int, default=0, help="simulate other data")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}")
    return given


def setting() -> str:
    packages = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    return (
        f"{command('--version').decode().strip()} on {len(os.sched_getaffinity(0))} {platform.machine()} cores. "
        f"Python {platform.python_version()}, with {packages}."
    )


def main() -> None:
    given = arguments()
    parts = given.parts or PARTS
    watch = Stopwatch(cpu=given.cpu, most_runs=1) if given.quick else Stopwatch(cpu=given.cpu)
    print(setting())
    if "accuracy" in parts:
        accuracy.report(given.seed, given.quick)
    if "speed" in parts:
        speed.report(watch, given.seed, given.quick)
    if "jobs" in parts:
        jobs.report(watch, given.seed, given.quick)


main()
