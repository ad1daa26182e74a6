"""The digest by which a baseline record pins a refuted output.

Baseline files store these digests, so the canonical text is part of the baseline format. It is built here, and not
by the printer, so that a change to the printer cannot invalidate a baseline.
"""

import re
from collections.abc import Iterator
from hashlib import sha256

from foldcheck.syntax.ir.attributes import Attribute, OpaqueAttr, OpaqueType
from foldcheck.syntax.ir.operation import Function, Operation, Value

# A function with the symbols that it references, an op such as a module, or text that is not parsed.
Output = Function | Operation | str

_DIGEST_LENGTH = 32  # hexadecimal digits
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|//.*|[%^][\w$.-]+|\w+|\S')
# The generic form prints these default values, and the custom form omits them.
_DEFAULT_VALUES = {"#arith.fastmath<none>", "#arith.overflow<none>"}


def compute_output_digest(output: Output) -> str:
    """Return a digest of `output` that is independent of value names, block labels, locations and layout."""
    if isinstance(output, str):
        text = _canonicalize_text(output)
    else:
        ops = _find_reachable_symbols(output) if isinstance(output, Function) else [output]
        text = _renumber_distinct_attributes("\n".join(line for op in ops for line in _format_op(op, {}, {})))
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:_DIGEST_LENGTH]


def _find_reachable_symbols(function: Function) -> list[Operation]:
    """Return the op of `function`, and each function, declaration and global that it references transitively."""
    scopes = {function.op: function}
    ops = [function.op]
    for op in ops:
        for target in map(
            scopes[op].lookup_symbol, sorted(op.collect_references(), key=lambda reference: reference.path)
        ):
            target_op = target.op if isinstance(target, Function) else target
            if target_op and target_op not in scopes:
                scopes[target_op] = target if isinstance(target, Function) else scopes[op]
                ops.append(target_op)
    return ops


def _format_op(op: Operation, value_ids: dict[Value, int], block_ids: dict[str, int]) -> Iterator[str]:
    """Yield the canonical lines of `op`. `block_ids` maps the labels of the enclosing region to their indices."""

    def format_values(values: list[Value]) -> str:
        return ", ".join(f"%{value_ids.setdefault(value, len(value_ids))}: {value.type}" for value in values)

    successors = ", ".join(f"^{block_ids.get(label)}" for label in op.successors)
    yield f'({format_values(op.results)}) = "{op.name}"({format_values(op.operands)}) [{successors}]'
    for name in sorted(op.attributes):
        if (text := _format_attribute(op.attributes[name])) not in _DEFAULT_VALUES:
            yield f"{name} = {text}"
    if op.unparsed_text:
        yield _canonicalize_text(str(op.unparsed_text))
    for region in op.regions:
        yield "{"
        inner_block_ids = {block.label: index for index, block in enumerate(region)}
        for index, block in enumerate(region):
            yield f"^{index}({format_values(block.arguments)}):"
            for child in block.operations:
                yield from _format_op(child, value_ids, inner_block_ids)
        yield "}"


def _format_attribute(attribute: Attribute) -> str:
    text = str(attribute)
    for part in attribute.walk():
        if isinstance(part, OpaqueAttr) and re.match(r"loc\s*\(", part.name):
            text = text.replace(str(part), "loc(unknown)")
        elif isinstance(part, OpaqueAttr | OpaqueType):
            text += "".join(part.resource_digests)
    return text


def _renumber_distinct_attributes(text: str) -> str:
    """MLIR numbers `distinct[N]` across the module, so N depends on unrelated functions."""
    ids: dict[str, int] = {}
    return re.sub(r"\bdistinct\s*\[\s*(\d+)\s*\]", lambda m: f"distinct[{ids.setdefault(m[1], len(ids))}]", text)


def _canonicalize_text(text: str) -> str:
    """Return the tokens of `text` without comments, with values and blocks numbered by first occurrence."""
    ids: dict[str, int] = {}
    return " ".join(
        f"{token[0]}{ids.setdefault(token, len(ids))}" if token[0] in "%^" and token[1:] else token
        for token in _TOKEN.findall(text)
        if not token.startswith("//")
    )
