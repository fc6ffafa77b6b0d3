"""Turn a tree of recordings into one compiler profile for each binary.

    spark-submit fleet_profiles.py RECORDINGS BINARIES OUTPUT [--to FORMAT]

BINARIES holds the unstripped binaries, each named after its build ID, or
PROGRAM@ANYTHING if its recordings have none. OUTPUT gets NAME.FORMAT for each,
and report.json. Every worker must see the three folders, and have proflens on
its PATH. The job fails if a binary that ran gets no profile, or if none does.
A recording that cannot be read is only reported.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pyspark import SparkContext


class Ranges(NamedTuple):
    """What some recordings hold for one build."""

    recordings: int
    text: bytes


class Reduced(NamedTuple):
    """One recording's ranges by the names of their binaries, and what was wrong with it."""

    path: str
    builds: dict[str, Ranges]
    problems: list[str]


class Outcome(NamedTuple):
    """What became of one build."""

    build_id: str
    recordings: int
    profile: str | None
    messages: list[str]


class Refused(Exception):
    """proflens gave up on its input, and said why."""


def proflens(*args: str | Path) -> subprocess.CompletedProcess[bytes]:
    done = subprocess.run(["proflens", *args], capture_output=True)
    if done.returncode == 2:
        raise Refused(done.stderr.decode(errors="replace").strip())
    done.check_returncode()  # such as a kill, which Spark retries
    return done


def ranges_of(path: str, binary: str | Path) -> Ranges:
    done = proflens("convert", path, "--binary", binary, "--to", "ranges", "-o", "-")
    return Ranges(1, done.stdout)


def by_contents(path: str, program: str, binaries: list[Path]) -> dict[str, Ranges]:
    """Find the build that ran by its fingerprint, for want of a build ID."""
    builds = [binary for binary in binaries if binary.name.startswith(program + "@")]
    found = {}
    for binary in builds:
        with suppress(Refused):
            found[binary.name] = ranges_of(path, binary)
    if builds and len(found) != 1:
        raise Refused(f"{len(found)} of the {len(builds)} builds of {program} fit the recording")
    return found


def reduce_recording(path: str, binaries: list[Path]) -> Reduced:
    try:
        info = json.loads(proflens("info", "--format", "json", path).stdout)
    except Refused as refusal:
        return Reduced(path, {}, [str(refusal)])
    # A recording that was cut short is read as far as it goes, with a warning.
    reduced = Reduced(path, {}, info["warnings"])
    names = {binary.name for binary in binaries}
    for dso in info["dsos"]:
        try:
            if "build_id" not in dso:
                reduced.builds.update(by_contents(path, dso["name"], binaries))
            elif dso["build_id"] in names:
                reduced.builds[dso["build_id"]] = ranges_of(path, dso["build_id"])
        except Refused as refusal:
            reduced.problems.append(str(refusal))
    if not reduced.builds:
        reduced.problems.append("it adds to no binary's profile")
    return reduced


def add(a: Ranges | Refused, b: Ranges | Refused) -> Ranges | Refused:
    """Associative and commutative, so Spark may add in any order."""
    if isinstance(a, Refused):
        return a
    if isinstance(b, Refused):
        return b
    with tempfile.TemporaryDirectory() as scratch:
        first, second = Path(scratch, "first"), Path(scratch, "second")
        first.write_bytes(a.text)
        second.write_bytes(b.text)
        try:
            done = proflens("merge", first, second, "--to", "ranges", "-o", "-")
        except Refused as refusal:
            return refusal
    return Ranges(a.recordings + b.recordings, done.stdout)


def convert(build: str, ranges: Ranges | Refused, job: argparse.Namespace) -> Outcome:
    if isinstance(ranges, Refused):
        return Outcome(build, 0, None, [str(ranges)])
    profile = job.output / f"{build}.{job.to}"
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(ranges.text)
        flags = ["--binary", job.binaries / build, "--to", job.to, "-o", profile]
        try:
            done = proflens("convert", file.name, "--format", "json", *flags)
        except Refused as refusal:
            return Outcome(build, ranges.recordings, None, [str(refusal)])
    return Outcome(build, ranges.recordings, profile.name, json.loads(done.stdout)["warnings"])


def by_build(reduced: Reduced) -> Iterable[tuple[str, Ranges | Refused]]:
    return reduced.builds.items()


def main() -> int:
    parser = argparse.ArgumentParser(description="Write one profile for each binary.")
    for folder in "recordings", "binaries", "output":
        parser.add_argument(folder, type=lambda name: Path(name).resolve())
    parser.add_argument("--to", default="llvm", help="a format of proflens convert")
    job = parser.parse_args()
    wanted = sorted(job.binaries.iterdir())
    paths = [str(path) for path in sorted(job.recordings.rglob("*")) if path.is_file()]
    job.output.mkdir(parents=True, exist_ok=True)

    with SparkContext(appName="proflens") as spark:
        reduced = spark.parallelize(paths).map(lambda path: reduce_recording(path, wanted)).cache()
        sums = reduced.flatMap(by_build).reduceByKey(add)
        outcomes = sorted(sums.map(lambda pair: convert(pair[0], pair[1], job)).collect())
        troubled = reduced.filter(lambda r: bool(r.problems))
        problems = dict(troubled.map(lambda r: (r.path, r.problems)).collect())

    report = {"builds": [outcome._asdict() for outcome in outcomes], "problems": problems}
    (job.output / "report.json").write_text(json.dumps(report, indent=2) + "\n")
    written = sum(outcome.profile is not None for outcome in outcomes)
    print(f"{written} of {len(outcomes)} profiles written")
    print(f"{len(problems)} of {len(paths)} recordings had problems; see report.json")
    return 0 if 0 < written == len(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
