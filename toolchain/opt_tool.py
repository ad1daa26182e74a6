"""Finds an opt tool, and runs it on batches of chunks."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, NamedTuple
lazy from tempfile import TemporaryDirectory

from foldcheck.checks import watchdog
from foldcheck.checks.settings import Settings
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.source import SPLIT_MARKER, split_chunks

INPUT_NAME = "<stdin>"
GENERIC_FORM_FLAG = "--mlir-print-op-generic"

_REQUIRED_FLAGS = ("--split-input-file", "--allow-unregistered-dialect")
# A crash loses unflushed output, so the chunk that caused it is rarely the first one without output.
_CRASH_WINDOW_SIZE = 8
_OUTPUT_FILE_FLAG = "-o"  # a placeholder flag that redirects standard output to a temporary file
_MODULE_START = '\n"builtin.module"'
_NON_IR_LINE = re.compile(r'^(?![\s#!}^]|"builtin.module"|\{-#|//|\Z)', re.MULTILINE)
_DIAGNOSTIC = re.compile(
    rf"^(?:within split at {INPUT_NAME}:(\d+) offset |{INPUT_NAME}):(\d+):\d+: error: (.*)|^.*?error: (.*)",
    re.MULTILINE,
)


_running_processes: set[subprocess.Popen[str]] = set()
_is_shutting_down = False


class ChunkOutput(NamedTuple):
    """The tool's output for one chunk, or its failure. `line` is relative to the chunk, and 0 if unknown."""

    text: str = ""
    failure: str | None = None
    line: int = 0
    has_crashed: bool = False  # it crashed or hung
    first_line: int = 1  # the line number of the chunk's start in the tool's locations


class UnusableToolError(InputError):
    """The tool fails on every input."""


class OptTool:
    def __init__(self, path: Path, timeout: float) -> None:
        self.path = path.absolute()
        self.timeout = max(timeout, 1.0)  # for one chunk; the tool needs time to start
        self.working_directory: str | None = None  # None for the current directory
        self._diagnostics_by_flags: dict[tuple[str, ...], str | None] = {}  # on an empty module

    @staticmethod
    def from_settings(settings: Settings) -> OptTool:
        path = find_tool(settings.tool)
        if path is None:
            raise UnusableToolError(
                "found no opt tool: specify one with --tool, put mlir-opt on PATH, or install the iree extra"
            )
        return OptTool(path, settings.timeout)

    def run_pipeline(self, texts: Sequence[str], flags: Sequence[str]) -> list[ChunkOutput]:
        """Return the output of `flags` on each text, in generic form and without verification."""
        flags = [*flags, GENERIC_FORM_FLAG, "--verify-each=false"]
        outcomes = self.run_chunks(texts, flags)
        # Some passes print to standard output too, even into the middle of the IR.
        if any(_NON_IR_LINE.search(outcome.text) or outcome.text.count(_MODULE_START) > 1 for outcome in outcomes):
            return self.run_chunks(texts, [*flags, _OUTPUT_FILE_FLAG])
        return outcomes

    def run_with_action_log(self, texts: Sequence[str], flags: Sequence[str]) -> tuple[list[ChunkOutput], str]:
        """Like `run_pipeline`, and also return the action log. Raises UnusableToolError if the tool has none."""
        with _open_temporary_file() as log:
            if len(texts) == 1:
                return self.run_pipeline(texts, [*flags, f"--log-actions-to={log.name}"]), log.read()
            # The tool truncates its log file for each chunk, which has no effect on a pipe.
            os.mkfifo(pipe := Path(log.name).with_name("pipe"))
            with ThreadPoolExecutor(1) as pool:
                log_future = pool.submit(pipe.read_text, "utf-8", "surrogateescape")
                with pipe.open("w"):
                    outcomes = self.run_pipeline(texts, [*flags, f"--log-actions-to={pipe}"])
            return outcomes, log_future.result()

    def run_chunks(self, texts: Sequence[str], flags: Sequence[str]) -> list[ChunkOutput]:
        """Return one output for each text. A text that crashes the tool does not affect the others."""
        outcomes: list[ChunkOutput] = []
        batches = [list(texts)] if texts else []
        while batches:
            batch = batches.pop()
            output, stderr, termination_reason = self._invoke_batch(batch, flags)
            chunk_outputs = [chunk.text for chunk in split_chunks(output)]
            if termination_reason is None and len(chunk_outputs) == len(batch):
                outcomes += self._match_outputs(batch, chunk_outputs, stderr, flags)
            elif len(batch) == 1:
                self._check_usable(flags)
                outcomes.append(
                    ChunkOutput(
                        failure=termination_reason or f"{self.path.name} printed no single module", has_crashed=True
                    )
                )
            else:
                completed_count = min(len(chunk_outputs), len(batch)) - 1 if termination_reason else 0
                outcomes += self._match_outputs(
                    batch[:completed_count], chunk_outputs[:completed_count], stderr, flags
                )
                remaining = batch[completed_count:]
                if not output.strip():
                    self._check_usable(flags)
                size = _CRASH_WINDOW_SIZE if len(remaining) > _CRASH_WINDOW_SIZE else 1
                batches += (
                    [part for part in (remaining[size:], remaining[:size]) if part]
                    if size > 1
                    else [[text] for text in reversed(remaining)]
                )
        return outcomes

    def _invoke_batch(self, batch: Sequence[str], flags: Sequence[str]) -> tuple[str, str, str | None]:
        """Return the tool's stdout and stderr, and its termination reason if it crashed or timed out."""
        if _OUTPUT_FILE_FLAG in flags:
            with _open_temporary_file() as file:
                _, stderr, termination_reason = self._invoke_batch(
                    batch, [f"-o={file.name}" if flag == _OUTPUT_FILE_FLAG else flag for flag in flags]
                )
                return file.read(), stderr, termination_reason
        text = f"{SPLIT_MARKER}\n".join(map(_pad_chunk, batch))
        arguments = [*_REQUIRED_FLAGS, *(flag for flag in flags if f"--{flag.lstrip('-')}" not in _REQUIRED_FLAGS)]
        process = run_process(
            self.path, arguments, text, self.timeout + len(text) / 200_000, self.working_directory
        )
        return process.stdout, process.stderr, process.termination_reason

    def _match_outputs(
        self, batch: Sequence[str], chunk_outputs: Sequence[str], stderr: str, flags: Sequence[str]
    ) -> list[ChunkOutput]:
        """Return the output, or else the diagnostic in `stderr`, for each text of `batch`."""
        diagnostics = _DIAGNOSTIC.findall(stderr)
        # MLIR 22 counts lines from the start of its input, and older ones from the marker above the chunk.
        located_errors = [
            (int(marker or 1) + int(line) - 1, message) for marker, line, message, _ in diagnostics if line
        ]
        outcomes, first_line = [], 2
        for text, output in zip(batch, chunk_outputs, strict=True):
            line_count = text.count("\n") + 1
            chunk_errors = [
                (line - first_line + 1, message)
                for line, message in located_errors
                if -2 <= line - first_line < line_count
            ]
            if output.strip():
                marker = re.search(rf"within split at {INPUT_NAME}:(\d+)", output)
                outcomes.append(ChunkOutput(output, first_line=first_line - (int(marker[1]) - 1 if marker else 0)))
            elif chunk_errors:
                outcomes.append(ChunkOutput(failure=chunk_errors[0][1], line=max(chunk_errors[0][0], 0)))
            elif len(batch) > 1:
                outcomes += self.run_chunks([text], flags)
            else:
                self._check_usable(flags)
                first_error = (
                    (diagnostics[0][2] or diagnostics[0][3]) if diagnostics else stderr.strip().partition("\n")[0]
                )
                outcomes.append(ChunkOutput(failure=first_error or f"{self.path.name} printed nothing"))
            first_line += line_count + 2
        return outcomes

    def _check_usable(self, flags: Sequence[str]) -> None:
        """Raise UnusableToolError if the tool fails with `flags` even on an empty module."""
        if tuple(flags) not in self._diagnostics_by_flags:
            output, stderr, termination_reason = self._invoke_batch(["module {}"], flags)
            has_failed = not output.strip() and not termination_reason and f"{INPUT_NAME}:" not in stderr
            reason = stderr.strip().partition("\n")[0].removeprefix(f"{self.path.name}: ") or "it prints nothing"
            self._diagnostics_by_flags[tuple(flags)] = reason if has_failed else None
        if diagnostic := self._diagnostics_by_flags[tuple(flags)]:
            raise UnusableToolError(f"{self.path.name} fails even on an empty module: {diagnostic}")


class ProcessResult(NamedTuple):
    """The output of a process. `termination_reason` is set if it crashed or timed out."""

    stdout: str
    stderr: str
    exit_code: int | None
    termination_reason: str | None = None


def run_process(
    path: Path, arguments: Sequence[str], text: str, timeout: float, working_directory: str | None = None
) -> ProcessResult:
    """Run `path` with `text` as its stdin, and return the result. It is killed after `timeout` seconds."""
    if _is_shutting_down:
        raise SystemExit
    try:
        process = subprocess.Popen(
            [path, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
            env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
            cwd=working_directory,
            start_new_session=True,
        )
    except OSError as error:
        raise UnusableToolError(f"cannot run {path}: {error.strerror}") from None
    _running_processes.add(process)
    try:
        with watchdog.pause_timer():
            output, stderr = process.communicate(text, min(timeout, 1e6))
    except subprocess.TimeoutExpired:
        watchdog.tool_timeout_count += 1
        _kill_process_group(process)
        return ProcessResult(*process.communicate(), None, f"{path.name} did not finish within {timeout:.0f} s")
    except BaseException:
        _kill_process_group(process)
        raise
    finally:
        _running_processes.discard(process)
    exit_code = process.returncode
    if exit_code in (0, 1):
        return ProcessResult(output, stderr, exit_code)
    signal_number = -exit_code if exit_code < 0 else exit_code - 128
    cause = signal.strsignal(signal_number) if 0 < signal_number < signal.NSIG else f"exit code {exit_code}"
    if assertion := re.search(r"Assertion .*|LLVM ERROR: .*", stderr):
        cause = assertion[0]
    elif frame := re.search(r"^ *#?\d+ .*0x\w+ ([\w:]*mlir::[\w:]+)", stderr, re.MULTILINE):
        cause = f"{cause} in {frame[1]}"
    return ProcessResult(output, stderr, exit_code, f"{path.name} crashed: {cause}")


def terminate_processes() -> None:
    """Kill the subprocesses of all threads, and prevent new ones. Call this just before the process exits."""
    global _is_shutting_down
    _is_shutting_down = True
    for process in list(_running_processes):
        _kill_process_group(process)


@contextmanager
def _open_temporary_file() -> Iterator[IO[str]]:
    """Yield an open file, which stays readable if a failing tool unlinks it."""
    with (
        TemporaryDirectory(prefix="foldcheck-") as directory,
        Path(directory, "output").open("w+", encoding="utf-8", errors="surrogateescape") as file,
    ):
        yield file


def _pad_chunk(text: str) -> str:
    """Return `text` between newlines, so that the tool does not drop an empty first chunk."""
    return f"\n{text}\n"


def _kill_process_group(process: subprocess.Popen[str]) -> None:
    """Kill `process` and its children, as the tool may be a wrapper script."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def find_tool(name: str | os.PathLike[str] | None = None) -> Path | None:
    """Return the path of the tool `name`. The default is `mlir-opt`, the newest `mlir-opt-NN`, IREE's, or None."""
    if name is not None:
        path = _find_packaged_iree_opt() if name == "iree-opt" else None
        path = path or shutil.which(name)
        if path is None:
            raise UnusableToolError(f"the opt tool '{name}' is not an executable file, nor on PATH")
        return Path(path).absolute()
    versions = (file.name for directory in os.get_exec_path() for file in Path(directory).glob("mlir-opt-[0-9]*"))
    numbered = sorted((name for name in versions if name[9:].isdigit()), key=lambda name: -int(name[9:]))
    path = next(filter(None, map(shutil.which, ["mlir-opt", *numbered])), None)
    path = path or _find_packaged_iree_opt() or shutil.which("iree-opt")
    return Path(path) if path else None


def _find_packaged_iree_opt() -> str | None:
    """Return the binary inside `iree-base-compiler`, which starts ten times faster than its Python wrapper."""
    package = find_spec("iree")
    directories = package.submodule_search_locations or () if package else ()
    return shutil.which(
        "iree-opt", path=os.pathsep.join(f"{directory}/compiler/_mlir_libs" for directory in directories)
    )
