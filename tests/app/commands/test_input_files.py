"""No input below a directory is skipped silently."""

import os
from pathlib import Path

import pytest
from rewrite_files import write_pair

import foldcheck
from foldcheck import Settings

COMMANDS = {
    "verify": foldcheck.verify_folders,
    "opt": foldcheck.opt,
    "prove": foldcheck.prove,
    "hunt": lambda path, settings: foldcheck.hunt("findings", path, ["--cse"], settings, programs=1),
}


@pytest.fixture(autouse=True)
def _create_tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pair(Path("tree"), ("f", "proved"))
    Path("tree/right.fold").write_text("rule right { %y = arith.ori %x, %x : i8 } => { %y = %x }")


def create_unreadable_directory(parent):
    """Root ignores permissions, so this nests directories until their path exceeds PATH_MAX."""
    descriptor = os.open(parent, os.O_RDONLY)
    for _ in range(os.pathconf(parent, "PC_PATH_MAX") // 200 + 1):
        os.mkdir("d" * 200, dir_fd=descriptor)
        child = os.open("d" * 200, os.O_RDONLY, dir_fd=descriptor)
        os.close(descriptor)
        descriptor = child
    os.close(descriptor)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("verify", ["tree/before.mlir", "tree/link/before.mlir"]),
        ("opt", ["tree/after.mlir", "tree/before.mlir", "tree/link/after.mlir", "tree/link/before.mlir"]),
        ("prove", ["tree/link/wrong.fold", "tree/right.fold"]),
    ],
)
def test_symlinks_are_followed_and_cycles_end(command, expected, mlir_opt):
    write_pair(Path("outside"), ("g", "refuted"))
    Path("outside/wrong.fold").write_text("rule wrong { %y = arith.addi %x, %x : i8 } => { %y = %x }")
    Path("tree/link").symlink_to("../outside")
    Path("outside/back").symlink_to("../tree")
    Path("tree/self").symlink_to(".")
    report = COMMANDS[command]("tree", settings=Settings(mlir_opt if command == "opt" else None))
    assert [result.file for result in report.results] == expected
    assert report.exit_code == (command != "opt")


def test_a_directory_is_reported_under_its_own_path():
    write_pair(Path("tree/z/real"), ("g", "proved"))
    Path("tree/a").symlink_to("z/real")
    files = [result.file for result in foldcheck.verify_folders("tree").results]
    assert files == ["tree/before.mlir", "tree/z/real/before.mlir"]


@pytest.mark.parametrize("command", COMMANDS)
def test_unreadable_paths_are_fatal_errors(command, mlir_opt):
    create_unreadable_directory("tree")
    Path("tree/broken").symlink_to("missing")
    Path("tree/loop").symlink_to("loop")
    Path("tree/compile_commands.json").symlink_to("missing")
    report = COMMANDS[command]("tree", settings=Settings(mlir_opt, fail_on=["refuted"]))
    assert [
        (result.file[:9], result.message.partition(":")[0]) for result in report.results if result.is_fatal
    ] == [
        ("tree/brok", "cannot follow the symbolic link"),
        ("tree/dddd", "cannot read the directory"),
        ("tree/loop", "cannot follow the symbolic link"),
    ]
    assert report.exit_code == 2
    assert report.coverage or "proved" in report.counts
