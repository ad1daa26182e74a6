"""Compares foldcheck's CPU time with mlir-tv's, on mlir-tv's own tests."""

import csv
import shutil
from functools import partial

import measure

RECORDED_REFERENCE_SECONDS = (
    0.09  # F, the CPU seconds of `import z3, lark`, on the machine that expected.tsv comes from
)
FAST_PAIR_SECONDS = 0.1  # seconds


def _measure_pair(binary, test_directory, pair):
    before, after = (test_directory / f"{pair}.{side}.mlir" for side in ("src", "tgt"))
    return measure.measure_minimum(
        partial(measure.measure_process, binary, before, after), runs=3, seconds=1
    ).cpu_seconds


def format_comparison_table(verify_command, test_directory, binary, reference_seconds, directory):
    """Yield the lines of a Markdown table.

    mlir-tv runs one process per pair, and `verify_command` takes a directory.
    """
    with (test_directory / "expected.tsv").open() as file:
        recorded = {row["pair"]: float(row["mlir_tv_cpu_seconds"]) for row in csv.DictReader(file, delimiter="\t")}
    if binary:
        yield "mlir-tv was timed side by side."
        times = {pair: _measure_pair(binary, test_directory, pair) for pair in recorded}
    else:
        yield "mlir-tv was not run: its times are those of expected.tsv, scaled by F."
        times = {
            pair: seconds * reference_seconds / RECORDED_REFERENCE_SECONDS for pair, seconds in recorded.items()
        }
    yield "\n| Pairs | mlir-tv, CPU | foldcheck, CPU | Ratio | Outcome |\n|---|---:|---:|---:|---|"
    fast_pairs = [pair for pair in recorded if (times if binary else recorded)[pair] < FAST_PAIR_SECONDS]
    for number, (title, pairs) in enumerate(
        [("in all", list(recorded)), (f"that take mlir-tv under {FAST_PAIR_SECONDS} s", fast_pairs)]
    ):
        pair_directory = directory / f"mlir-tv-{number}"
        pair_directory.mkdir()
        for pair in pairs:
            for side in ("src", "tgt"):
                shutil.copy(
                    test_directory / f"{pair}.{side}.mlir", pair_directory / f"{pair.replace('/', '-')}.{side}.mlir"
                )
        mlir_tv_seconds, measurement = (
            sum(times[pair] for pair in pairs),
            measure.measure_minimum(partial(measure.measure_process, *verify_command, pair_directory)),
        )
        figures = (
            f"{mlir_tv_seconds:.2f} s | {measurement.cpu_seconds:.2f} "
            f"s | {mlir_tv_seconds / measurement.cpu_seconds:.1f}"
        )
        yield f"| {len(pairs)} {title} | {figures} | {measurement.outcome} |"
