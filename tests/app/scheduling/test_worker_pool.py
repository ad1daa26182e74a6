"""Large runs: workers, the cache, shards and Dask."""

import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from rewrite_files import build_function, normalize_results, write_pair

import foldcheck
from foldcheck import Settings
from foldcheck.checks.module import checker
from foldcheck.cli import main
from foldcheck.commands import verify
from foldcheck.scheduling import cache_key, dask_backend, pool, worker

OUTCOMES = ["proved", "refuted", "unsupported", "invalid"] * 3


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """An input tree that is split into many small batches."""
    monkeypatch.setattr(pool, "_MIN_BATCH_WEIGHT", 200)
    for directory in "ab":
        write_pair(tmp_path / "tree" / directory, *((f"f{n}", outcome) for n, outcome in enumerate(OUTCOMES)))
    return tmp_path / "tree"


@pytest.fixture
def pair(tmp_path):
    return write_pair(tmp_path / "pair", ("a", "proved"), ("b", "proved"), ("c", "refuted"))


@pytest.fixture
def inject_before_check(monkeypatch, no_tools):
    """A function that installs an action to run before the check of `@b`."""

    def install_action(action, original=checker.check_function):
        monkeypatch.setattr(
            checker,
            "check_function",
            lambda before, *rest: (before.name == "b" and action()) or original(before, *rest),
        )

    return install_action


def get_verdicts(report):
    return [result.verdict for result in report.results]


def get_cached_flags(report):
    return [result.cached for result in report.results]


def is_alive(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


def test_workers_and_shards_return_the_same_results(tree, no_tools):
    def run_command(**settings):
        return normalize_results(foldcheck.verify_folders([tree, "missing"], Settings(cache=False, **settings)))

    in_process = run_command(jobs=0)
    assert len(in_process) == 2 * len(OUTCOMES) + 1
    assert run_command(jobs=1) == run_command(jobs=3) == in_process
    shards = [run_command(shard=(index, 3)) for index in (1, 2, 3)]
    assert sorted(map(len, shards)) == [8, 8, 9]
    assert sorted((result for shard in shards for result in shard), key=in_process.index) == in_process


def test_a_shard_may_be_empty(pair, no_tools):
    assert main(["verify", str(pair), "--shard", "5/5"]) == 0
    assert foldcheck.verify_folders(pair, Settings(shard=(6, 5))).exit_code == 2


def test_a_small_run_has_one_worker_and_a_slow_one_more(tmp_path, monkeypatch, no_tools):
    def count_workers(seconds):
        def check_slowly(*_):
            time.sleep(seconds)
            return foldcheck.Result(foldcheck.Verdict.PROVED, str(os.getpid()))

        monkeypatch.setattr(checker, "check_function", check_slowly)
        report = foldcheck.verify_folders(tmp_path, Settings(jobs=2, cache=False))
        assert len(report.results) == 8
        return len({result.message for result in report.results})

    write_pair(tmp_path, *((f"f{n}", "proved") for n in range(8)))
    assert count_workers(0.2) == 2
    monkeypatch.setattr(pool, "_MIN_REBALANCE_SECONDS", 60)  # however busy the machine is
    assert count_workers(0) == 1


@pytest.mark.parametrize(
    ("action", "verdict", "message"),
    [
        (lambda: time.sleep(600), "unknown", "timed out after 1 s"),
        (lambda: (b"x" * (200 << 20), time.sleep(600)), "unknown", "more than 100 MB"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "unknown", "lack of memory"),
        (lambda: os._exit(1), "error", "terminated foldcheck's worker"),
    ],
)
def test_a_worker_failure_affects_only_its_check(action, verdict, message, pair, inject_before_check):
    settings = Settings(timeout=1 if "time" in message else 60, memory=100)
    inject_before_check(action)
    report = foldcheck.verify_folders(pair, settings)
    assert get_verdicts(report) == ["proved", verdict, "refuted"]
    assert report.results[1].name == "b" and message in report.results[1].message
    inject_before_check(lambda: None)
    assert get_cached_flags(foldcheck.verify_folders(pair, settings)) == [True, False, True]


def test_a_parser_crash_affects_only_its_chunk(pair, monkeypatch, no_tools):
    read = verify.ParsedModule.try_parse
    monkeypatch.setattr(
        verify.ParsedModule,
        "try_parse",
        lambda file, chunk: os._exit(1) if "@b" in chunk.text else read(file, chunk),
    )
    assert get_verdicts(foldcheck.verify_folders(pair)) == ["proved", "error", "refuted"]


def test_a_crash_while_explaining_preserves_the_refutation(pair, monkeypatch, no_tools):
    monkeypatch.setattr("foldcheck.checks.refinement.explanation.add_explanation", lambda *_: os._exit(1))
    result = foldcheck.verify_folders(pair).results[2]
    assert result.verdict == "refuted" and result.counterexample


def test_sigint_prints_finished_results(pair, tmp_path, inject_before_check, capsys):
    def send_interrupt():
        (tmp_path / "pid").write_text(str(os.getpid()))
        time.sleep(0.5)  # lets the result for @a reach the parent
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(600)

    inject_before_check(send_interrupt)
    assert main(["verify", str(pair), "--jobs", "1"]) == 130
    assert capsys.readouterr().out.endswith("proved @a\n\n1 proved, interrupted before the end\n")
    assert not is_alive((tmp_path / "pid").read_text())


def test_sigint_terminates_the_tool(pair, tmp_path, wrapped_tool):
    write_pid = f"print(os.getpid(), file=open({str(tmp_path / 'pid')!r}, 'w'), flush=True)"
    tool = wrapped_tool(f"{write_pid}; os.kill({os.getpid()}, signal.SIGINT); time.sleep(600)")
    with pytest.raises(foldcheck.Interrupted):
        foldcheck.opt(pair / "before.mlir", settings=Settings(tool))
    pid, deadline = int((tmp_path / "pid").read_text()), time.monotonic() + 5
    while is_alive(pid):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_cache_returns_the_same_results(tree, monkeypatch, no_tools):
    monkeypatch.setattr(worker, "SHORT_TIMEOUT_SECONDS", 60)  # however busy the machine is
    first, second = (foldcheck.verify_folders(tree, Settings(timeout=1000)) for _ in range(2))
    assert normalize_results(first) == normalize_results(second)
    assert not any(get_cached_flags(first)) and all(get_cached_flags(second))
    assert not any(get_cached_flags(foldcheck.verify_folders(tree, Settings(timeout=1000, cache=False))))


def test_unknown_is_not_cached(pair, inject_before_check):
    inject_before_check(lambda: foldcheck.Result(foldcheck.Verdict.UNKNOWN))
    foldcheck.verify_folders(pair)
    assert get_cached_flags(foldcheck.verify_folders(pair)) == [True, False, True]


def test_an_edit_misses_the_cache(pair, no_tools):
    foldcheck.verify_folders(pair)
    write_pair(pair, ("a", "proved"), ("b", "refuted"), ("c", "refuted", "// foldcheck: expect refuted"))
    report = foldcheck.verify_folders(pair)
    assert get_cached_flags(report) == [True, False, False]
    assert [result.exit_code for result in report.results] == [0, 1, 0]


@pytest.mark.parametrize(
    "change",
    [
        {"timeout": 11},
        {"keep_attr": ["a"]},
        {"drop_attr": ["a"]},
        {"droppable_encodings": ["#a.b"]},
        {"allow_encoding_loss": True},
        "compute_source_fingerprint",
        "_compute_z3_fingerprint",
        "_read_plugin_sources",
        "declarations",
    ],
    ids=str,
)
def test_verdict_inputs_are_part_of_the_cache_key(change, pair, tmp_path, monkeypatch, no_tools):
    settings = Settings(load=[tmp_path / "own.fold"])
    (tmp_path / "own.fold").write_text("// one")
    foldcheck.verify_folders(pair, settings)
    assert all(get_cached_flags(foldcheck.verify_folders(pair, settings._replace(jobs=3, fail_on=["error"]))))
    if change == "declarations":
        (tmp_path / "own.fold").write_text("// two")
    elif isinstance(change, str):
        monkeypatch.setattr(cache_key, change, lambda: "another version")
    else:
        settings = settings._replace(**change)
    assert get_cached_flags(foldcheck.verify_folders(pair, settings)) == [False] * 3


def test_the_source_fingerprint_depends_on_file_contents(tmp_path, monkeypatch):
    source = tmp_path / "encodings/built-in.fold"
    source.parent.mkdir()
    monkeypatch.setattr(cache_key, "__file__", str(tmp_path / "scheduling/cache_key.py"))
    versions = {
        source.write_text(text) and cache_key.compute_source_fingerprint.__wrapped__() for text in ("one", "two")
    }
    assert len(versions) == 2


def test_a_native_tool_is_identified_by_its_build(pair, tmp_path, iree_opt, monkeypatch):
    build_directory = Path(iree_opt).parent
    (tmp_path / "bin").mkdir()
    tool = Path(shutil.copy(iree_opt, tmp_path / "bin"))
    library = tmp_path / "bin/libIREECompiler.so"
    library.symlink_to(build_directory / library.name)

    def run_command(*flags):
        report = foldcheck.opt(pair / "before.mlir", ["--canonicalize", *flags], Settings(tool))
        assert get_verdicts(report) == ["proved"] * 3
        return all(get_cached_flags(report))

    assert [run_command(), run_command(), run_command("--cse")] == [False, True, False]
    with monkeypatch.context() as patch:
        patch.setattr("foldcheck.toolchain.opt_tool.run_process", None)
        assert run_command()
    os.utime(tool, (1, 1))
    assert [run_command(), run_command()] == [False, True]
    library.unlink()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(build_directory))
    assert not run_command()


def test_a_script_is_identified_by_its_output(pair, tmp_path, wrapped_tool):
    switch = tmp_path / "switch"
    settings = Settings(
        wrapped_tool(f"text = text.replace('andi', 'addi') if os.path.exists('{switch}') else text")
    )
    foldcheck.opt(pair / "before.mlir", settings=settings)
    assert all(get_cached_flags(foldcheck.opt(pair / "before.mlir", settings=settings)))
    switch.touch()
    assert get_verdicts(foldcheck.opt(pair / "before.mlir", settings=settings)) == ["refuted"] * 3


def test_a_response_file_edit_misses_the_cache(pair, mlir_opt, monkeypatch):
    monkeypatch.chdir(pair)
    for flag, verdict in (("--cse", "unchanged"), ("--canonicalize", "proved")):
        Path("flags").write_text(flag)
        assert get_verdicts(foldcheck.opt("before.mlir", ["@flags"], Settings(mlir_opt))) == [verdict] * 3


def test_only_results_that_need_the_tool_depend_on_it(tmp_path, mlir_opt, request):
    (tmp_path / "a.mlir").write_text(build_function("f") + "// -----\nfunc.func @g() { gpu.barrier\n return }")
    assert get_verdicts(foldcheck.verify(tmp_path / "a.mlir", tmp_path / "a.mlir")) == ["proved", "proved"]
    request.getfixturevalue("no_tools")
    report = foldcheck.verify(tmp_path / "a.mlir", tmp_path / "a.mlir")
    assert (get_verdicts(report), get_cached_flags(report)) == (["proved", "unsupported"], [True, False])


def add_checksum(file, data):
    return cache_key.compute_digest(file.name, data).encode() + data


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda file, data: data[: len(data) // 2],
        lambda file, data: data.replace(b"refuted", b"unknown").replace(b"proved", b"PROVED"),
        lambda file, data: add_checksum(file, pickle.dumps(("", [Path()], {0: Path()}))),
    ],
)
def test_a_corrupt_cache_is_rebuilt(corrupt, pair, cache_directory, no_tools):
    first = foldcheck.verify_folders(pair)
    for file in cache_directory.glob("results/*/*"):
        file.write_bytes(corrupt(file, file.read_bytes()))
    second, third = (foldcheck.verify_folders(pair) for _ in range(2))
    assert normalize_results(first) == normalize_results(second) == normalize_results(third)
    assert not any(get_cached_flags(second)) and all(get_cached_flags(third))


def test_an_unwritable_cache_is_not_an_error(pair, monkeypatch, no_tools):
    monkeypatch.setenv("FOLDCHECK_CACHE_DIR", str(pair / "before.mlir"))
    assert get_verdicts(foldcheck.verify_folders(pair)) == ["proved", "proved", "refuted"]


def test_runs_may_share_the_cache(tmp_path, cache_directory):
    write_pair(tmp_path, *((f"f{n}", OUTCOMES[n % 2]) for n in range(30)))
    command = [sys.executable, "-m", "foldcheck", "verify", tmp_path]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    (output,) = {process.communicate()[0] for process in processes}
    assert output.endswith("15 proved, 15 refuted\n")
    assert len(list(cache_directory.glob("results/*/*"))) == 30
    assert all(get_cached_flags(foldcheck.verify_folders(tmp_path)))


def test_a_dask_cluster_returns_the_same_results(tree, mlir_opt, installed, monkeypatch):
    (tree / "own.fold").write_text("rule same { %y = arith.ori %x, %x : i8 } => { %y = %x }")
    local = {"host": "127.0.0.1", "scheduler_port": 0, "worker_dashboard_address": "127.0.0.1:0"}
    local |= {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with installed("distributed").LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        monkeypatch.chdir(tree)  # differs from the workers' working directory
        for run_command in (foldcheck.verify_folders, foldcheck.opt, foldcheck.prove):
            local_settings = Settings(mlir_opt, load=["own.fold"], cache=False)
            cluster_report = run_command(".", settings=local_settings._replace(scheduler=cluster.scheduler_address))
            assert normalize_results(cluster_report) == normalize_results(run_command(".", settings=local_settings))
            assert "proved" in cluster_report.counts
        # A worker computes the cache key from the settings that it received.
        settings = Settings(scheduler=cluster.scheduler_address)
        changes = [{}, {}, {"assume_no_poison": True}, {"assume_elided_equal": True}, {"index_bitwidth": 32}]
        reports = [foldcheck.prove("own.fold", settings._replace(**change)) for change in changes]
        assert [report.results[0].cached for report in reports] == [False, True, False, False, False]


def test_an_unreachable_scheduler_is_an_error(pair, installed, monkeypatch):
    installed("distributed")
    monkeypatch.setattr(dask_backend, "_CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        report = foldcheck.verify_folders(pair, Settings(scheduler=f"tcp://127.0.0.1:{server.getsockname()[1]}"))
    assert report.exit_code == 2 and "cannot reach the Dask scheduler" in report.results[0].message
