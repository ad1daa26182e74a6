"""Prints `ops.md` from the table of ops. Usage: python docs/make_ops.py > docs/ops.md"""

from collections import defaultdict

from foldcheck.semantics.op_definition import OP_DEFINITIONS

INTRODUCTION = """# Supported ops

These ops are parsed in custom and generic form, verified, and have [semantics](semantics.md). Any other op is an
[uninterpreted op](semantics.md#uninterpreted-ops). `python docs/make_ops.py > docs/ops.md` generates this page.

| Dialect | Count | Ops |
|---|---:|---|"""


def render_page() -> str:
    by_dialect = defaultdict(list)
    for name, definition in sorted(OP_DEFINITIONS.items()):
        if definition.interpret or definition.is_terminator:
            dialect, _, op = name.partition(".")
            by_dialect[dialect].append(f"`{op}`")
    rows = (f"| `{dialect}` | {len(ops)} | {', '.join(ops)} |" for dialect, ops in by_dialect.items())
    return "\n".join([INTRODUCTION, *rows])


if __name__ == "__main__":
    print(render_page())
