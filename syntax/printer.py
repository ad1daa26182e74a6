"""Prints IR as MLIR text."""

from collections.abc import Callable, Container, Sequence

from foldcheck.syntax.assembly_format import AssemblyFormat, PrintState, format_dictionary, make_function_type
from foldcheck.syntax.ir.attributes import (
    FunctionType,
    StringAttr,
    format_identifier,
    join_with_commas,
    quote_string,
)
from foldcheck.syntax.ir.op_names import FUNCTION_OP, RETURN_OP
from foldcheck.syntax.ir.operation import Block, Operation, Region, Value

FormatLookup = Callable[[Operation], AssemblyFormat | None]


def print_ir(op: Operation, get_format: FormatLookup | None = None, omitted: Container[Operation] = ()) -> str:
    """Return the text of `op`, without the ops in `omitted`.

    The generic form is the default. With `get_format`, `func.func` and each op for which it returns a format are in
    custom form.
    """
    return Printer(get_format, omitted).print_operation(op)


class Printer:
    """Prints ops, and assigns fresh names to their values."""

    def __init__(self, get_format: FormatLookup | None = None, omitted: Container[Operation] = ()) -> None:
        self._omitted = omitted
        self._get_format = get_format
        self._names: dict[Value, str] = {}
        self._name_counts = {"%": 0, "%arg": 0}

    def format_names(self, values: Sequence[Value], prefix: str = "%") -> str:
        """Return the comma-separated names of `values`. An unnamed value gets the next name with `prefix`."""
        for value in values:
            if value not in self._names:
                self._names[value] = f"{prefix}{self._name_counts[prefix]}"
                self._name_counts[prefix] += 1
        return ", ".join(self._names[value] for value in values)

    def reset_names(self, values: Sequence[Value]) -> None:
        """Discard the names of `values`, so that they get new ones when next printed."""
        for value in values:
            del self._names[value]

    def print_operation(self, op: Operation) -> str:
        results = f"{self.format_names(op.results)} = " if op.results else ""
        return results + (self._print_custom_op(op) or self._print_generic_op(op))

    def _print_custom_op(self, op: Operation) -> str | None:
        """Return the custom form of `op`, or None if it needs the generic form."""
        if self._get_format is None:
            return None
        if (assembly_format := self._get_format(op)) and assembly_format.can_print(op):
            discardable = {
                name: value
                for name, value in op.attributes.items()
                if name not in assembly_format.printed_attributes
            }
            return op.name + assembly_format.print(
                PrintState(
                    op, assembly_format.split_operands(op), discardable, self.format_names, self._print_region
                )
            )
        if op.name == RETURN_OP and not op.attributes:
            types = join_with_commas(value.type for value in op.operands)
            return f"{RETURN_OP} {self.format_names(op.operands)} : {types}" if types else RETURN_OP
        return self._print_function(op) if op.name == FUNCTION_OP and op.is_function and op.regions[0] else None

    def _print_function(self, op: Operation) -> str | None:
        """Return the custom form of a `func.func`, or None if it needs the generic form."""
        other_attributes = dict(op.attributes)
        del other_attributes["sym_name"], other_attributes["function_type"]
        visibility = other_attributes.pop("sym_visibility", None)
        type, entry = op.attributes["function_type"], op.regions[0][0]
        if not isinstance(type, FunctionType):
            return None
        if (
            "arg_attrs" in other_attributes
            or "res_attrs" in other_attributes
            or make_function_type(entry.arguments, []).inputs != type.inputs
        ):
            return None
        header = [
            FUNCTION_OP,
            visibility.value if isinstance(visibility, StringAttr) else "",
            f"@{format_identifier(op.symbol or '')}({self._print_arguments(entry)})",
            str(FunctionType((), type.results)).removeprefix("() ") if type.results else "",
            f"attributes {format_dictionary(other_attributes)}" if other_attributes else "",
            self._print_region(op.regions[0], entry_label=False),
        ]
        return " ".join(filter(None, header))

    def _print_generic_op(self, op: Operation) -> str:
        properties = {name: value for name, value in op.attributes.items() if name in op.properties}
        parts = [
            f"{quote_string(op.name)}({self.format_names(op.operands)})"
            + (f"[{join_with_commas(op.successors)}]" if op.successors else ""),
            f"<{properties.get('') or format_dictionary(properties)}>" if properties else "",
            f"({join_with_commas(map(self._print_region, op.regions))})" if op.regions else "",
            format_dictionary({name: value for name, value in op.attributes.items() if name not in properties}),
            f": {make_function_type(op.operands, op.results)}",
        ]
        return " ".join(filter(None, parts))

    def _print_arguments(self, block: Block) -> str:
        return join_with_commas(f"{self.format_names([value], '%arg')}: {value.type}" for value in block.arguments)

    def _print_region(self, region: Region, entry_label: bool = True) -> str:
        lines = ["{"]
        for block in region:
            if block is not region[0] or (entry_label and (block.arguments or not block.operations)):
                lines.append(block.label + (f"({self._print_arguments(block)}):" if block.arguments else ":"))
            lines += [
                "  " + self.print_operation(op).replace("\n", "\n  ")
                for op in block.operations
                if op not in self._omitted
            ]
        return "\n".join([*lines, "}"])
