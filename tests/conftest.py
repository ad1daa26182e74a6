"""Fixtures for optional dependencies. A test whose dependency is missing is skipped, or fails in CI."""

import importlib
import os
import shutil
import sys
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings
from paths import ROOT

collect_ignore = ["golden"]  # its .fold file is deliberately incorrect

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def _skip_or_fail(reason):
    if os.environ.get("FOLDCHECK_TESTS_MUST_RUN"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session", autouse=True)
def _isolate_session_cache(tmp_path_factory):
    os.environ["FOLDCHECK_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def cache_directory(tmp_path_factory, monkeypatch):
    """Each test starts with an empty result cache, and none touches the user's."""
    directory = tmp_path_factory.getbasetemp() / "caches" / os.urandom(8).hex()
    monkeypatch.setenv("FOLDCHECK_CACHE_DIR", str(directory))
    return directory


@pytest.fixture(scope="session")
def installed():
    """A function that imports an optional package."""

    def import_package(name):
        return (
            importlib.import_module(name)
            if find_spec(name)
            else _skip_or_fail(f"{name} is not installed (the test extra)")
        )

    return import_package


def _find_executable(name, package):
    return shutil.which(name) or _skip_or_fail(f"{name} is not installed ({package})")


@pytest.fixture(scope="session")
def mlir_opt():
    return _find_executable("mlir-opt-22", "Debian package mlir-22-tools")


@pytest.fixture(scope="session")
def old_mlir_opt():
    return _find_executable("mlir-opt-19", "Debian package mlir-19-tools")


@pytest.fixture(scope="session")
def mlir_runner():
    return _find_executable("mlir-runner-22", "Debian package mlir-22-tools")


@pytest.fixture(scope="session")
def iree_opt():
    from foldcheck.toolchain.opt_tool import UnusableToolError, find_tool

    try:
        return str(find_tool("iree-opt"))
    except UnusableToolError:
        _skip_or_fail("iree-opt is not installed (the iree extra)")


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium."""
    path = _find_executable("chromium", "Debian package chromium")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        _skip_or_fail("playwright is not installed (the test extra)")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as chromium:
        yield chromium


@pytest.fixture(scope="session")
def corpus():
    directory = ROOT.parent / "shared" / "corpus"
    return directory if directory.is_dir() else _skip_or_fail("the third-party corpus is not at ../shared/corpus")


@pytest.fixture
def wrapped_tool(tmp_path, mlir_opt):
    """A factory of opt tool wrappers that log each invocation.

    A wrapper runs the statement `before_pass` if it is given `--canonicalize`, or if `always`.
    """

    def create_tool(before_pass="pass", always=False):
        script = tmp_path / "my opt"
        script.write_text(f"""#!{sys.executable}
import os, signal, subprocess, sys, time
text = sys.stdin.read()
with open({str(tmp_path / "launches")!r}, "a") as log:
    log.write("x")
if {always} or "--canonicalize" in sys.argv:
    {before_pass}
sys.exit(subprocess.run([{mlir_opt!r}, *sys.argv[1:]], input=text, text=True).returncode)
""")
        script.chmod(0o755)
        return script

    return create_tool


@pytest.fixture
def no_tools(monkeypatch):
    """A machine without any opt tool."""
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("foldcheck.toolchain.opt_tool._find_packaged_iree_opt", lambda: None)
