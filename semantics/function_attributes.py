"""The attributes of functions, arguments and results that affect refinement."""

import re
from collections.abc import Mapping

from foldcheck.semantics.smt.integers import wrap_unsigned
from foldcheck.semantics.smt.terms import Term
from foldcheck.syntax.ir.attributes import (
    I1,
    ArrayAttr,
    Attribute,
    DictionaryAttr,
    IntegerType,
    StringAttr,
    Type,
    UnitAttr,
    get_element_type,
)
from foldcheck.syntax.ir.operation import Operation

NOUNDEF = "llvm.noundef"
NOALIAS = "llvm.noalias"
RANGE = "llvm.range"

# Whether one of these holds depends on what the function does, not only on the values that it receives.
BEHAVIOR_ATTRIBUTES = frozenset(
    {
        NOALIAS,
        "llvm.nocapture",
        "llvm.nofree",
        "llvm.readnone",
        "llvm.readonly",
        "llvm.returned",
        "llvm.writeonly",
        "memory_effects",
        "no_unwind",
        "will_return",
    }
)
# A violation of one of these is undefined behavior or poison, and they have no other semantics.
# Dropping one is correct.
DROPPABLE_ATTRIBUTES = frozenset(
    {
        NOUNDEF,
        "llvm.align",
        "llvm.dereferenceable",
        "llvm.dereferenceable_or_null",
        "llvm.nonnull",
        RANGE,
        *BEHAVIOR_ATTRIBUTES,
    }
)
# Without `llvm.noundef`, a violation of one of these only makes the value poison.
POISON_GENERATING = frozenset({RANGE, "llvm.align", "llvm.nonnull"})
# These only affect the inliner.
INLINING_HINTS = frozenset({"always_inline", "inline_hint", "no_inline"})
# With one of these, the callee does not receive the caller's pointer, and `llvm.align` is part of the ABI.
PASSED_BY_COPY = frozenset({"llvm.byval", "llvm.inalloca", "llvm.preallocated"})

# With any other `llvm.linkage`, the linker may substitute a definition that behaves differently.
_EXACT_LINKAGES = frozenset({"available_externally", "external", "internal", "linkonce_odr", "private", "weak_odr"})

ARGUMENT_ATTRIBUTES, RESULT_ATTRIBUTES = "arg_attrs", "res_attrs"
PARAMETER_LISTS = {ARGUMENT_ATTRIBUTES: "argument", RESULT_ATTRIBUTES: "result"}


def get_parameter_attributes(op: Operation, list_name: str) -> dict[int, dict[str, Attribute]]:
    """Return the nonempty dictionaries in `arg_attrs` or `res_attrs` of a function or a call, by index."""
    value = op.attributes.get(list_name, ArrayAttr(()))
    items = value.items if isinstance(value, ArrayAttr) else (value,)
    entries = (dict(item.entries) if isinstance(item, DictionaryAttr) else {list_name: item} for item in items)
    return {index: attributes for index, attributes in enumerate(entries) if attributes}


def has_copied_argument(op: Operation) -> bool:
    """Return True if the function or call `op` passes the pointee of an argument by value."""
    return any(not PASSED_BY_COPY.isdisjoint(names) for names in get_parameter_attributes(op, "arg_attrs").values())


def is_interposable(op: Operation) -> bool:
    """Return True if a call to the function `op` may run another definition than its body."""
    if (linkage := op.attributes.get("llvm.linkage")) is None:
        return False
    match = re.fullmatch(r'#llvm[.<]linkage\s*<\s*"?(\w+)"?\s*>+', str(linkage))
    return not match or match[1] not in _EXACT_LINKAGES


def has_value_constraints(op: Operation) -> bool:
    """Return True if an argument or result of `op` has an attribute that can make it poison or undefined."""
    groups = (get_parameter_attributes(op, list_name) for list_name in PARAMETER_LISTS)
    return any(NOUNDEF in attributes or RANGE in attributes for group in groups for attributes in group.values())


def _parse_range(attribute: Attribute | None) -> tuple[int, ...] | None:
    """Return the width and the bounds of an `#llvm.constant_range`."""
    match = re.search(r"constant_range<\s*i(\d+)\s*,\s*(-?\d+)\s*,\s*(-?\d+)\s*>", str(attribute))
    return tuple(map(int, match.groups())) if match else None


def is_in_range(attribute: Attribute, type: Type, value: Term) -> Term | None:
    """Return the condition that `value` is in the half-open range `attribute`, which may wrap around.

    Return None if `attribute` is not a proper `#llvm.constant_range` of the element type of `type`.
    """
    match _parse_range(attribute):
        case (width, lower, upper) if get_element_type(type) is IntegerType(width):
            length = (upper - lower) % (1 << width)
            return wrap_unsigned(value - lower, width) < length if length else None
    return None


def find_unmodeled_constraint(attributes: Mapping[str, Attribute]) -> str | None:
    """Return the name of an attribute that may constrain an integer, such as `tt.divisibility`, or None."""
    for name, value in attributes.items():
        is_label = isinstance(value, StringAttr | UnitAttr | Type) or getattr(value, "type", None) is I1
        if not is_label and not name.startswith("bufferization.") and not (name == RANGE and _parse_range(value)):
            return name
    return None
