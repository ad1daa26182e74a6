"""Which changes to attributes and to external resources are known to be correct."""

from collections.abc import Iterator, Mapping

from foldcheck.checks.module.index import Member, get_attributes
from foldcheck.encodings.registry import Declarations
from foldcheck.semantics.function_attributes import (
    DROPPABLE_ATTRIBUTES,
    INLINING_HINTS,
    PARAMETER_LISTS,
    PASSED_BY_COPY,
    get_parameter_attributes,
)
from foldcheck.syntax.ir.attributes import Attribute
from foldcheck.syntax.ir.operation import Operation

_Attributes = Mapping[str, Attribute]
_MAX_VALUE_LENGTH = 60
_REPRODUCER_GROUP = "mlir_reproducer"  # options for the opt tool, which are not part of the program

_BUILTIN_ATTRIBUTES = frozenset({"function_type", "sym_visibility"})


def find_external_resource_change(old: Operation, new: Operation, is_tool_output: bool) -> str | None:
    """Describe the first difference between the external resources of the root modules `old` and `new`.

    If `is_tool_output`, a group that `new` lacks was consumed by the opt tool, and is not a difference.
    """
    retained_groups = {resource.group for resource in new.external_resources}
    for group, key, _ in sorted(old.external_resources ^ new.external_resources):
        if group != _REPRODUCER_GROUP and (group in retained_groups or not is_tool_output):
            return f"the external resource {key} of {group} differs"
    return None


def find_interface_change(old: Member | None, new: Member, declarations: Declarations) -> str | None:
    """Describe the first change from `old` to `new`, outside their regions, that is not known to be correct.

    With None for `old`, `new` is a function that only `after` has.
    """
    if old and old.op.name != new.op.name:
        return f"{old.format_name()} changes from {old.op.name} to {new.op.name}"
    if old and (old.region_index, old.op.is_function) != (new.region_index, new.op.is_function):
        return f"{old.format_name()} is in another region, or is another kind of symbol"
    if old and not old.op.is_function:
        changes = _describe_changes(get_attributes(old.op), get_attributes(new.op), old.format_name())
    else:
        changes = _find_function_changes(old, new, declarations)
    return next(changes, None)


def _find_function_changes(old: Member | None, new: Member, declarations: Declarations) -> Iterator[str]:
    if old and bool(old.function) != bool(new.function):
        yield f"{new.format_name()} {'gains' if new.function else 'loses'} its body"
    has_same_signature = bool(
        old and (not old.function or not new.function or old.function.type is new.function.type)
    )
    ignored_names = {*INLINING_HINTS, *PARAMETER_LISTS, "sym_name"}
    if not has_same_signature:
        ignored_names |= {"function_type"} if old else {"function_type", "sym_visibility"}
    old_attributes, new_attributes = (
        {
            name: value
            for name, value in (get_attributes(member.op) if member else {}).items()
            # The check of a body enforces the contracts of its function's attributes.
            if name not in ignored_names
            and not (new.function and name not in _BUILTIN_ATTRIBUTES and declarations.get_contracts(name))
        }
        for member in (old, new)
    )
    yield from _compare_attributes(old_attributes, new_attributes, new.format_name(), declarations)
    for list_name, parameter_kind in PARAMETER_LISTS.items():
        old_list, new_list = (
            get_parameter_attributes(member.op, list_name) if member else {} for member in (old, new)
        )
        for index in sorted(old_list.keys() | new_list.keys()):
            owner = f"{parameter_kind} {index} of {new.format_name()}"
            old_attributes, new_attributes = old_list.get(index, {}), new_list.get(index, {})
            if has_same_signature:
                yield from _compare_attributes(old_attributes, new_attributes, owner, declarations)
            else:  # the indices do not correspond, and each inlined call checks the preconditions
                yield from _compare_attributes(old_attributes, {}, owner, declarations)
                yield from _describe_changes(
                    {},
                    {name: value for name, value in new_attributes.items() if name not in DROPPABLE_ATTRIBUTES},
                    owner,
                )


def _compare_attributes(
    old: _Attributes, new: _Attributes, owner: str, declarations: Declarations
) -> Iterator[str]:
    def is_droppable(name: str) -> bool:
        if contracts := declarations.get_contracts(name):
            return not any(contract.must_keep for contract in contracts)
        return name in DROPPABLE_ATTRIBUTES and PASSED_BY_COPY.isdisjoint(old)

    retained = {name: value for name, value in old.items() if name in new or not is_droppable(name)}
    return _describe_changes(retained, new, owner)


def _describe_changes(old: _Attributes, new: _Attributes, owner: str) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        if name not in old:
            yield f"{name} is added to {owner}"
        elif name not in new:
            yield f"{name} is removed from {owner}"
        elif old[name] is not new[name]:
            texts = str(old[name]), str(new[name])
            is_printable = texts[0] != texts[1] and max(map(len, texts)) <= _MAX_VALUE_LENGTH
            yield f"{name} of {owner} changes" + (f" from {texts[0]} to {texts[1]}" if is_printable else "")
