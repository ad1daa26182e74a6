"""Times each interface on small and large inputs, and prints Markdown tables."""

import argparse
import itertools
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import measure
import mlir_tv
import programs

import foldcheck
from foldcheck.semantics.smt.context import CONTEXT
from foldcheck.toolchain.opt_tool import find_tool

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests/cases"
TIMEOUT = 120
MODEL_PASSES = ["--linalg-generalize-named-ops", "--linalg-fuse-elementwise-ops", "--linalg-fold-unit-extent-dims"]

SLOWEST_CLAIMS = [
    "claim-two-of-four-shifted-zero-pad",
    "claim-two-of-four-concat",
    "claim-narrow-coordinates-concat",
]
SMALL_BENCHMARKS = [
    ("pad of pad, rank {}", programs.build_pad_of_pad, (2, 6)),
    ("slice of slice, rank {}", programs.build_slice_of_slice, (2, 6)),
    ("reshape round trip, rank {}", programs.build_reshape_round_trip, (2, 6)),
    ("matmul tiled by {}", programs.build_tiled_matmul, (4, 128)),
]
SCALING_BENCHMARKS = [
    ("{:,} pads merged in twos", programs.build_merged_pads, (200, 2000)),
    ("{:,} ops in generics fused in twos", programs.build_fused_generics, (1000, 10_000)),
    ("one change among {:,} ops", programs.build_one_changed_op, (1000, 10_000)),
    ("{:,} functions", programs.build_many_functions, (100, 1000)),
    ("reshaped constant of {:,} elements", programs.build_reshaped_constant, (10**5, 10**6)),
]


def build_command(name, *arguments):
    return [sys.executable, "-m", "foldcheck", name, "--no-cache", *arguments]


def make_process_job(name, *arguments):
    return partial(measure.measure_minimum, partial(measure.measure_process, *build_command(name, *arguments)))


def call_in_subprocess(function, *arguments):
    """Return `function(*arguments)`, computed in a subprocess.

    This process must stay small, because a command's peak memory includes that of its parent.
    """
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def write_pair(directory, build_pair, size):
    for path, text in zip(get_pair_paths(directory), build_pair(size), strict=True):
        path.write_text(text)


def time_api(directory):
    texts = [path.read_text() for path in get_pair_paths(directory)]

    def verify_pair():
        CONTEXT.unsat_scripts.clear()  # otherwise later runs reuse the solver results of the first
        report = foldcheck.verify_text(*texts, foldcheck.Settings(timeout=TIMEOUT))
        return foldcheck.to_text(report).splitlines()[-1]

    return measure.measure_minimum(partial(measure.measure_call, verify_pair))


def make_api_job(directory):
    return partial(call_in_subprocess, time_api, directory)


def get_pair_paths(directory):
    return directory / "before.mlir", directory / "after.mlir"


def generate_jobs_without_tool(directory):
    yield (
        "`verify`, one small correct pair",
        make_process_job("verify", *get_pair_paths(ROOT / "examples/merge-pads")),
    )
    yield (
        "`verify`, one small incorrect pair",
        make_process_job("verify", *get_pair_paths(ROOT / "examples/rank-reducing-slice")),
    )
    for format in ("text", "html"):
        yield f"`verify tests/cases --format {format}`", make_process_job("verify", CASES, "--format", format)
    yield "`prove proofs/bitcast.fold`", make_process_job("prove", ROOT / "proofs/bitcast.fold")
    yield "`prove`, the library", make_process_job("prove")
    yield "`infer`, the propagation table", make_process_job("infer")
    for name in SLOWEST_CLAIMS:
        yield f"API, `{name}`", make_api_job(CASES / name)
    for title, build_pair, sizes in SMALL_BENCHMARKS + SCALING_BENCHMARKS:
        for size in sizes:
            call_in_subprocess(write_pair, directory, build_pair, size)
            yield f"API, {title.format(size)}", make_api_job(directory)
            if (title, build_pair, sizes) in SCALING_BENCHMARKS:
                yield (
                    f"`verify`, {title.format(size)}",
                    make_process_job("verify", f"--timeout={TIMEOUT}", *get_pair_paths(directory)),
                )


def generate_jobs_with_tool(directory, tool, corpus):
    def make_tool_job(name, *arguments):
        return make_process_job(name, "--tool", tool, *arguments)

    incorrect_case = CASES / "strided-insert-of-pad-into-fill"
    yield "`opt`, one small correct function", make_tool_job("opt", ROOT / "examples/merge-pads/before.mlir")
    yield "`opt`, one small incorrect function, with blame", make_tool_job("opt", incorrect_case / "before.mlir")
    yield (
        "`reduce`",
        make_tool_job("reduce", ROOT / "examples/debugging/upsample.mlir", "-o", directory / "reduced.mlir"),
    )
    yield "`replay`", make_tool_job("replay", *get_pair_paths(incorrect_case))
    for count in (100, 1000):
        (directory / f"{count}.mlir").write_text(programs.build_many_functions(count)[0])
        yield f"`opt`, {count:,} functions", make_tool_job("opt", directory / f"{count}.mlir")
    if not corpus.exists():
        return
    for name in ("llvm/Tensor/canonicalize.mlir", "llvm/Arith/canonicalize.mlir"):
        yield f"`opt {name}`", make_tool_job("opt", corpus / name)
    for model, flag in itertools.product(sorted(corpus.glob("models/*.mlir")), MODEL_PASSES):
        yield f"`opt {model.name} -- {flag}`", make_tool_job("opt", model, "--", flag)
    corpus_arguments = ["--run-lines", corpus / "llvm"]
    for jobs in (1, 2):
        yield f"`opt --run-lines llvm --jobs {jobs}`", make_tool_job("opt", f"--jobs={jobs}", *corpus_arguments)
    os.environ["FOLDCHECK_CACHE_DIR"] = str(directory / "cache")
    cached = [
        argument for argument in build_command("opt", "--tool", tool, *corpus_arguments) if argument != "--no-cache"
    ]

    def measure_warm_cache():
        measure.measure_process(*cached)
        return measure.measure_minimum(partial(measure.measure_process, *cached))

    yield "`opt --run-lines llvm`, warm cache", measure_warm_cache


def format_row(title, measurement, reference_seconds):
    memory = f"{measurement.megabytes} MB" if measurement.megabytes else ""
    times = f"{measurement.wall_seconds * 1000:,.0f} ms | {measurement.cpu_seconds * 1000:,.0f} ms"
    relative_time = measurement.cpu_seconds / reference_seconds
    return f"| {title} | {times} | {relative_time:.1f} | {memory} | {measurement.outcome} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", help="the opt tool; without any, its rows are omitted")
    parser.add_argument("--mlir-tv", metavar="BINARY", help="time mlir-tv side by side")
    parser.add_argument("--corpus", type=Path, default=ROOT.parent / "shared/corpus", help="third-party inputs")
    parser.add_argument("--only", default="", help="time only the rows that contain this text")
    options = parser.parse_args()
    tool, tests = find_tool(options.tool), options.corpus / "mlir-tv"
    reference = measure.measure_minimum(partial(measure.measure_process, sys.executable, "-c", "import z3, lark"))
    print("| Work | Wall | CPU | CPU in F | Memory | Outcome |\n|---|---:|---:|---:|---:|---|")
    print(format_row("`import z3, lark` (F)", reference, reference.cpu_seconds))
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        jobs = itertools.chain(
            generate_jobs_without_tool(directory),
            generate_jobs_with_tool(directory, tool, options.corpus) if tool else (),
        )
        for title, job in jobs:
            if options.only in title:
                print(format_row(title, job(), reference.cpu_seconds), flush=True)
        if tests.exists() and options.only in "mlir-tv":
            lines = mlir_tv.format_comparison_table(
                build_command("verify", "--jobs=1"), tests, options.mlir_tv, reference.cpu_seconds, directory
            )
            print("", *lines, sep="\n")


if __name__ == "__main__":
    main()
