"""Compiles `op` declarations: an op is pure, an identity, or defined by a body of upstream MLIR."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from foldcheck.encodings.declaration_file import FoldFile
from foldcheck.encodings.expression_builtins import parse_metavariable
from foldcheck.encodings.expression_compiler import raise_input_error
from foldcheck.semantics.elementwise import are_shapes_compatible
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.values import RuntimeValue
from foldcheck.semantics.verifier import find_first_verifier_error, verify_ops, verify_structure
from foldcheck.syntax.assembly_format import format_dictionary
from foldcheck.syntax.ir.attributes import DYNAMIC, get_element_type, join_with_commas
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Function, Operation, collect_functions
from foldcheck.syntax.parser import parse_module
from foldcheck.syntax.source import Chunk

DeclaredSemantics = Callable[[OpContext, list[RuntimeValue]], list[RuntimeValue]]

_METAVARIABLE = re.compile(r'//.*|"(?:[^"\\]|\\.)*"|(?<![\w$.])(\$\w+)')


class OpDeclaration:
    """A compiled `op` declaration."""

    def __init__(self, file: FoldFile, node: Any) -> None:
        name, kind, *body = node.children
        if name in OP_DEFINITIONS:
            raise_input_error(name, f"{name} already has built-in semantics")
        self.name = str(name)
        self.is_pure = not body
        self._is_identity = kind == "identity"
        self._template = _FunctionTemplate(file, kind, body[0]) if body else None

    def get_semantics(self, op: Operation) -> DeclaredSemantics | None:
        """Return the function that interprets `op`, or None if this declaration does not define one for it."""
        if op.regions:
            return None
        if self._template and (function := self._template.instantiate_for(op)):
            return partial(_inline_body, function)
        return _forward_operands if self._is_identity and _can_forward_operands(op) else None


def _inline_body(function: Function, context: OpContext, operands: list[RuntimeValue]) -> list[RuntimeValue]:
    if any(frame.op is function.op for frame in context.state.stack):
        raise InputError(f"the declared body of {context.op.name} uses the op itself")
    return context.inline_function(function, operands)


def _forward_operands(context: OpContext, operands: list[RuntimeValue]) -> list[RuntimeValue]:
    return operands[: len(context.op.results)]


def _can_forward_operands(op: Operation) -> bool:
    """Return True if each result of `op` has a type compatible with the operand at the same index."""
    pairs = [(operand.type, result.type) for operand, result in zip(op.operands, op.results, strict=False)]
    matching = (
        type(x) is type(y) and get_element_type(x) is get_element_type(y) and are_shapes_compatible(x, y)
        for x, y in pairs
    )
    return len(pairs) == len(op.results) and all(matching)


class _FunctionTemplate:
    """A function whose text has metavariables, which an op's types and attributes bind."""

    def __init__(self, file: FoldFile, signature: Any, body: Any) -> None:
        parts = [part for part in signature.children if part]
        parameters = [part.children for part in parts if part.data == "parameter"]
        self._parameter_names = [str(name) for name, _ in parameters]
        inputs = join_with_commas(file.get_source(type) for _, type in parameters)
        results = join_with_commas(file.get_source(part) for part in parts if part.data == "type_pattern")
        self._attributes = next((file.get_source(part) for part in parts if part.data == "dictionary"), "{}")
        self._pattern = file.parse_pattern(signature, "text", f"({inputs}) {self._attributes} ({results})")
        self._file, self._body, self._line = file, file.get_source(body), body.meta.line
        self._instances: dict[str, Function | None] = {}
        if unbound_names := set(_METAVARIABLE.findall(self._body)) - {
            "",
            *(metavariable.name for metavariable in self._pattern.metavariables),
        }:
            raise_input_error(body, f"{min(unbound_names)} is not in the signature")
        if not self._pattern.metavariables:
            self._parse_function([file.get_source(type) for _, type in parameters], results, self._body)

    def instantiate_for(self, op: Operation) -> Function | None:
        """Return the function for the types and attributes of `op`, or None if they do not match the signature."""
        inputs, results = (
            [str(value.type) for value in op.operands],
            join_with_commas(value.type for value in op.results),
        )
        # An inherent attribute that the pattern does not mention may change the semantics, so it prevents a match.
        attributes = {
            name: value for name, value in op.attributes.items() if "." not in name or name in self._attributes
        }
        text = f"({join_with_commas(inputs)}) {format_dictionary(attributes) or '{}'} ({results})"
        if text not in self._instances:
            captures = self._pattern.match(text, parse_metavariable)
            self._instances[text] = (
                None
                if captures is None
                else self._parse_function(inputs, results, _substitute_metavariables(self._body, captures))
            )
        return self._instances[text]

    def _parse_function(self, inputs: list[str], results: str, body: str) -> Function:
        parameters = join_with_commas(
            f"{name}: {type}" for name, type in zip(self._parameter_names, inputs, strict=True)
        )
        header = " ".join(f"func.func @semantics({parameters}) -> ({results})".split())
        with self._file.locate_errors():
            (function,) = collect_functions(parse_module(Chunk(f"{header} {body}", self._line), OP_DEFINITIONS))
            if error := function.op.parse_error or find_first_verifier_error(
                function, verify_structure, verify_ops
            ):
                raise InputError(f"for ({join_with_commas(inputs)}) -> ({results}): {error.message}", error.line)
        return function


def _substitute_metavariables(text: str, captures: dict[str, object]) -> str:
    """Return `text` with each metavariable replaced by its value in `captures`."""

    def format_value(value: object) -> str:
        if isinstance(value, list):
            return join_with_commas(map(format_value, value))
        return str(value).lower() if isinstance(value, bool) else "?" if value == DYNAMIC else str(value)

    return _METAVARIABLE.sub(lambda match: format_value(captures.get(match[1], "")) if match[1] else match[0], text)
