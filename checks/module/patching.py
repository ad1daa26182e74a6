"""Temporary changes to attributes, which prevent the uninterpreted ops of two functions from matching."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from foldcheck.checks.results import Result
from foldcheck.syntax.ir.attributes import Attribute
from foldcheck.syntax.ir.operation import Operation

Patch = dict[Operation, dict[str, Attribute]]


def has_same_outcome(result: Result, patched_result: Result | None) -> bool:
    """Return True if `patched_result` has the verdict and the `holds_with` of `result`."""
    if patched_result is None:
        return False
    return (patched_result.verdict, patched_result.holds_with) == (result.verdict, result.holds_with)


@contextmanager
def patch_attributes(patch: Mapping[Operation, Mapping[str, Attribute]]) -> Iterator[None]:
    """Set the attributes in `patch` on its ops, and restore the previous ones on exit."""
    originals = {op: op.attributes for op in patch}
    try:
        for op, attributes in patch.items():
            op.attributes = {**op.attributes, **attributes}
        yield
    finally:
        for op, attributes in originals.items():
            op.attributes = attributes
