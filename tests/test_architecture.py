"""The layering of the source directories. Lazy, function-level and `TYPE_CHECKING` imports all count."""

import ast
import re
import tomllib
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest
from paths import ROOT

from foldcheck.semantics.op_definition import OP_DEFINITIONS

# A layer may import only itself and the layers before it.
LAYERS = ["syntax", "semantics", "encodings", "checks", "toolchain", "fuzzing", "app"]


def get_package_name(directory):
    """Return the import name of `directory`. `app/` is the package `foldcheck` itself."""
    parts = directory.relative_to(ROOT).parts
    return ".".join(("foldcheck", *(parts[1:] if parts[0] == "app" else parts)))


def get_layer_index(file):
    return LAYERS.index(file.partition("/")[0])


MODULE_PATHS = {
    f"{get_package_name(path.parent)}.{path.stem}".removesuffix(".__init__"): path
    for layer in LAYERS
    for path in sorted((ROOT / layer).rglob("*.py"))
}


def find_imported_modules(path):
    """Yield the name of each module that the file at `path` imports."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), get_package_name(path.parent))
            for alias in node.names:
                yield submodule if (submodule := f"{parent}.{alias.name}") in MODULE_PATHS else parent


@pytest.fixture(scope="module")
def import_graph():
    """Maps each source file to the source files that it imports, as paths relative to the checkout."""
    files = {name: path.relative_to(ROOT).as_posix() for name, path in MODULE_PATHS.items()}
    return {
        files[name]: sorted({files[imported] for imported in find_imported_modules(path) if imported in files})
        for name, path in MODULE_PATHS.items()
    }


def test_no_layer_imports_a_later_layer(import_graph):
    violations = [
        f"{file} imports {imported}"
        for file, imports in import_graph.items()
        for imported in imports
        if get_layer_index(imported) > get_layer_index(file)
    ]
    assert violations == []


def test_imports_are_acyclic(import_graph):
    try:
        TopologicalSorter(import_graph).prepare()
    except CycleError as error:
        pytest.fail(f"import cycle: {' -> '.join(reversed(error.args[1]))}", pytrace=False)


def test_pyproject_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    paths = [*MODULE_PATHS.values(), *(ROOT / "proofs").rglob("*.fold")]
    assert set(listed) == {get_package_name(path.parent) for path in paths}


# Only these layers may know ops by name. The others read traits and relations.
OP_AWARE_LAYERS = ("semantics", "encodings", "fuzzing")
MAX_OP_NAME_COUNT = 60


def find_op_names(path, dialects):
    """Yield each op name or dialect prefix in the strings of the file at `path`, other than docstrings."""
    pattern = re.compile(rf"(?<![\w.#])(?:{'|'.join(dialects)})\.(?:[a-z_][\w.]*|$)")
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield from pattern.findall(node.value)


def test_few_op_names_are_outside_the_semantics():
    dialects = {name.partition(".")[0] for name in OP_DEFINITIONS} | {
        "builtin",
        "cf",
        "llvm",
        "memref",
        "transform",
    }
    occurrences = [
        f"{path.relative_to(ROOT)}: {name}"
        for path in MODULE_PATHS.values()
        if path.relative_to(ROOT).parts[0] not in OP_AWARE_LAYERS
        for name in find_op_names(path, dialects)
    ]
    assert "syntax/ir/op_names.py: func.func" in occurrences
    assert len(occurrences) <= MAX_OP_NAME_COUNT, "\n".join(occurrences)
