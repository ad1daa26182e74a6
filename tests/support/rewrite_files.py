"""Files of small functions whose verdicts are known, for the tests of whole runs."""

_BODIES = {
    "proved": "%y = arith.ori %x, %x : i8",
    "refuted": "%y = arith.addi %x, %x : i8",
    "unsupported": '%y = "demo.op"(%x) : (i8) -> i8',
    "invalid": '%y = "arith.addi"(%x) : (i8) -> i8',
    "before": "%y = arith.andi %x, %x : i8",
}


def build_function(name, outcome="before", above=""):
    return f"{above}\nfunc.func @{name}(%x: i8) -> i8 {{\n  {_BODIES[outcome]}\n  return %y : i8\n}}\n"


def write_pair(directory, *functions, header=""):
    """Write before.mlir and after.mlir, with a chunk per function, and return `directory`.

    Each of `functions` is a name, the expected outcome and an optional comment.
    """
    directory.mkdir(parents=True, exist_ok=True)
    before_texts = (build_function(name, "before", *comment) for name, _, *comment in functions)
    (directory / "before.mlir").write_text(header + "// -----\n".join(before_texts))
    (directory / "after.mlir").write_text(
        "// -----\n".join(build_function(name, outcome) for name, outcome, *_ in functions)
    )
    return directory


def normalize_results(report):
    """Return the results of `report` without the fields that vary between runs."""
    return [result._replace(seconds=0, cached=False) for result in report.results]
