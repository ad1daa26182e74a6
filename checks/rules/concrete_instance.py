"""Prints one instance of a rule as two MLIR functions, with its metavariables assigned by a model."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from foldcheck.checks.function_check import get_format_if_valid
from foldcheck.checks.refinement.inputs import encode_number
from foldcheck.checks.rules.bindings import CONSTANT, ELEMENT, FORM, SIZE, ScalarSource, format_entry_label
from foldcheck.checks.rules.case_enumeration import is_abstract
from foldcheck.checks.rules.frontend.op_compiler import parse_attribute_at
from foldcheck.checks.rules.instance import InstantiatedOp, RuleInstance
from foldcheck.checks.rules.ir_builder import InstanceBuilder
from foldcheck.checks.rules.rule import NoSuchInstanceError
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.symbolic_instance import make_substitution
from foldcheck.checks.rules.type_variables import Metavariable, ValueVariable
from foldcheck.semantics import static_shapes
from foldcheck.semantics.smt.terms import FALSE, TRUE, Term, TermRewriter, get_summands, make_int
from foldcheck.semantics.smt.z3_solver import Model
from foldcheck.semantics.values import Index
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I1,
    I32,
    I64,
    INDEX,
    AffineExpr,
    AffineMap,
    Attribute,
    DenseElements,
    FloatType,
    IntegerType,
    NumberAttr,
    StringAttr,
    TensorType,
    Type,
    get_bit_width,
    get_element_type,
    get_storage_size,
    join_with_commas,
)
from foldcheck.syntax.ir.op_names import FROM_ELEMENTS_OP
from foldcheck.syntax.ir.operation import Value
from foldcheck.syntax.printer import Printer

_MAX_ELEMENT_COUNT = 256
_LOOSE_BOUND = 1000


class InstanceTexts(NamedTuple):
    before: str
    after: str


def format_instance(
    instance: RuleInstance, model: Model, elements: Sequence[Type], is_given_pinned: bool = False
) -> InstanceTexts:
    """Return the two functions for `model`, or raise NoSuchInstanceError if MLIR cannot express them.

    `elements` replace the abstract types cyclically. If `is_given_pinned`, `before` has undefined behavior unless
    the values in `given` are those of the model.
    """
    builder = _ConcreteInstanceBuilder(instance, model, elements, is_given_pinned)
    if not builder.is_premise_satisfied:
        raise NoSuchInstanceError
    before, after = builder.build_functions(instance.rule.name)
    return InstanceTexts(
        *(_NamingPrinter(get_format_if_valid).print_operation(function.op) for function in (before, after))
    )


class _NamingPrinter(Printer):
    """Prints values with their names in the rule."""

    def format_names(self, values: Sequence[Value], prefix: str = "%") -> str:
        for value in values:
            if value.name and value not in self._names:
                stem = "%" + re.sub(r"\W+", "_", value.name.partition("@")[0]).strip("_")
                stem = f"%v{stem[1:]}" if re.match(r"%(\d|arg\d)", stem) else stem
                candidates = (stem + "_" * n for n in itertools.count())
                self._names[value] = next(name for name in candidates if name not in self._names.values())
        return super().format_names(values, prefix)


class _ConcreteInstanceBuilder(InstanceBuilder):
    def __init__(
        self, instance: RuleInstance, model: Model, elements: Sequence[Type], is_given_pinned: bool
    ) -> None:
        super().__init__(instance)
        self._is_given_pinned = is_given_pinned
        self._concrete_types: dict[Type, Type] = defaultdict(itertools.cycle(elements).__next__)
        self._model = {symbol.key: entries[()] for symbol, entries in model.items() if () in entries}
        self._apply_model = TermRewriter({}, self._substitute_symbol)
        self._encodings: dict[int, Attribute | None] = {0: None}

    @property
    def is_premise_satisfied(self) -> bool:
        """Whether the model satisfies the premise. It may not, if floats or bit operations were abstracted."""
        return self._apply_model(self.instance.premise) is not FALSE

    def _substitute_symbol(self, term: Term) -> Term:
        """Return the model's value for the symbol `term`, or 0 if it has none. Run-time values stay symbolic."""
        if term.op != "symbol" or len(term.data.key) != 3:
            return term
        label, role, _ = term.data.key
        if role == SIZE or (role == ELEMENT and self._model.get((label, FORM, None), 0) < CONSTANT):
            return term
        return make_int(self._model.get(term.data.key, 0))

    def _evaluate_int(self, term: Term) -> int:
        number = static_shapes.get_static_value(self._apply_model(term)).value
        if number is None or abs(number) > -DYNAMIC:
            raise NoSuchInstanceError
        return number

    def _concretize_element_type(self, type: Type) -> Type:
        return self._concrete_types[type] if is_abstract(type) else type

    def get_type(self, name: ValueVariable) -> Type:
        element = self._concretize_element_type(self.bindings.get_element_type(name.element_type))
        if not name.is_tensor:
            return element
        shape, encoding = self.bindings.get_layout(name)
        return TensorType(
            tuple(map(self._evaluate_int, shape)), element, self._get_encoding(self._evaluate_int(encoding))
        )

    def instantiate_attribute(self, attribute: Attribute) -> Attribute:
        def format_placeholder(match: re.Match[str]) -> str:
            size = self.bindings.placeholders.get(int(match[0]))
            return (
                match[0]
                if size is None
                else "?"
                if self._evaluate_int(size) == DYNAMIC
                else str(self._evaluate_int(size))
            )

        text = re.sub(r"\b[0-9]{10}\b", format_placeholder, str(attribute))
        return (
            attribute
            if text == str(attribute)
            else parse_attribute_at(text, self.instance.rule.source_ops[0].location)
        )

    def _get_encoding(self, number: int) -> Attribute | None:
        if number not in self._encodings:
            literal = self.bindings.literal_encodings.get(number)
            self._encodings[number] = (
                self.instantiate_attribute(literal) if literal else self._synthesize_encoding(number)
            )
        return self._encodings[number]

    def _synthesize_encoding(self, number: int) -> Attribute:
        """Return an encoding that is legal on exactly the types that the model requires.

        Bounds exclude static dims.
        """
        shapes: dict[bool, list[list[int]]] = {True: [], False: []}
        for holds, type in self.bindings.types_by_legality_symbol.items():
            if self._evaluate_int(vars(type.encoding)["number"]) == number > 0:
                shapes[self._apply_model(holds) is TRUE].append(
                    [self._evaluate_int(size) for size in vars(type)["shape"]]
                )
        if not shapes[False]:
            return StringAttr(f"encoding {len(self._encodings)}")
        are_bounded = [set(sizes) == {DYNAMIC} for sizes in zip(*shapes[True], strict=False)]
        bounds = join_with_commas(
            _LOOSE_BOUND + len(self._encodings) if is_bounded else "?" for is_bounded in are_bounded
        )
        attribute = parse_attribute_at(f"#stablehlo.bounds<{bounds}>", None)
        for is_legal, shape in ((is_legal, shape) for is_legal, listed in shapes.items() for shape in listed):
            if (
                bool(self.bindings.declarations.find_violated_rule(TensorType(tuple(shape), I32, attribute)))
                == is_legal
            ):
                raise NoSuchInstanceError
        return attribute

    def get_static_entry(self, instantiated_op: InstantiatedOp, group: str, dim: int) -> int:
        return self._evaluate_int(instantiated_op.index_lists[group][dim].static_entry)

    def get_input(self, source: ScalarSource) -> Value:
        if not source.name.is_tensor:
            scalar_binding = self.bindings.get_scalar(source.name, source.dim or 0)
            if (bits := self._apply_model(scalar_binding.value)).value is not None:
                return self.get_constant(self._convert_to_bits(source.name, bits), self.get_type(source.name))
        return self.get_argument(source, format_entry_label(*source), self.get_type(source.name))

    def _convert_to_bits(self, name: ValueVariable, bits: Term) -> int:
        is_number = not name.is_tensor and is_abstract(self.bindings.get_element_type(name.element_type))
        return (encode_number(bits, self.get_type(name)) if is_number else bits).lower_bound

    def assume_given(self) -> None:
        if not self._is_given_pinned:
            return
        pins = {symbol: make_int(self._model.get(symbol.data.key, 0)) for symbol in self.instance.given_values}
        if self._apply_model(make_substitution(pins)(self.instance.given)) is not TRUE:
            raise NoSuchInstanceError
        for symbol, value in self.get_symbol_values(
            *(term for term in pins if self._apply_model(term) is term)
        ).items():
            if isinstance(value.type, FloatType):
                bits = Value("", IntegerType(get_bit_width(value.type)))
                value = self.append_op("arith.bitcast", {"operand": [value]}, bits).results[0]
            pin = self.get_constant(
                self._convert_to_bits(self.bindings.scalar_sources[symbol].name, pins[symbol]), value.type
            )
            is_pinned = Value("given", I1)
            self.append_op("arith.cmpi", {"lhs": [value], "rhs": [pin]}, is_pinned, predicate=NumberAttr(0, I64))
            self.append_op("arith.divui", {"lhs": [is_pinned], "rhs": [is_pinned]}, Value("", I1))

    def emit_scalar(self, scalar_binding: ScalarBinding, type: Type) -> Value:
        constant_value, term = (
            self._evaluate_int(scalar_binding.constant_value),
            self._apply_model(scalar_binding.value),
        )
        if (
            scalar_binding.value in self.bindings.scalar_sources
            and not self.bindings.scalar_sources[scalar_binding.value].name.is_tensor
        ):
            return self.get_symbol_values(scalar_binding.value)[scalar_binding.value]
        if constant_value != DYNAMIC or term.value is not None:
            return self.get_constant(term.lower_bound if constant_value == DYNAMIC else constant_value, type)
        operands = self.get_symbol_values(term)
        if term in operands:
            return operands[term]
        map = AffineMap(0, len(operands), (_build_affine_expression(term, list(operands)),))
        return self.append_op(
            "affine.apply", {"operands": list(operands.values())}, Value("", INDEX), map=map
        ).results[0]

    # Tables

    def _evaluate_shape(self, name: ValueVariable | None) -> Index:
        assert name
        return Index.of(map(self._evaluate_int, self.bindings.get_layout(name).shape))

    def _get_table_entry(self, table: Metavariable, offset: int) -> int | Value:
        """Return the element of `table` at `offset`.

        Constants are `offset` + 1, so that each identifies its position.
        """
        type = self._concretize_element_type(self.bindings.get_element_type(table.element_type))
        if self._apply_model(self.bindings.make_static_flag(table.label)) is TRUE:
            return encode_number(make_int(offset + 1), type).lower_bound
        return self.get_argument((table, offset), f"{table.label}{offset}", type)

    def _read_table(self, table: Metavariable, position: Index) -> int | Value:
        shape = self._evaluate_shape(table.first_use)
        if shape.contains(position) is not TRUE:
            raise NoSuchInstanceError
        return self._get_table_entry(table, shape.linearize_position(position).lower_bound)

    def emit_lookup(self, table: Metavariable, position: Sequence[ScalarBinding | Value], type: Type) -> Value:
        if table.is_listed:
            entry = self._read_table(
                table,
                Index.of(self._evaluate_int(i.constant_value) for i in position if isinstance(i, ScalarBinding)),
            )
            return entry if isinstance(entry, Value) else self.get_constant(entry, type)
        tensor = self.get_argument(table, table.label, TensorType((DYNAMIC,) * len(position), type))
        groups = {"tensor": [tensor], "indices": list(map(self.get_index_value, position))}
        return self.append_op("tensor.extract", groups, Value("", type)).results[0]

    def emit_element_list(self, instantiated_op: InstantiatedOp, result: Value) -> None:
        op, element = instantiated_op.op, get_element_type(result.type)
        # The operands are those of the source pattern, even if the new type has room for more or fewer.
        first_use = op.table.first_use if op.table and op.name == FROM_ELEMENTS_OP else None
        listed = first_use if first_use and "position" not in instantiated_op.index_lists else op.result
        positions = self._evaluate_shape(listed).enumerate_positions(_MAX_ELEMENT_COUNT)
        entries: list[Any] = [self.get_value(name) for names in op.operands.values() for name in names]
        entries += map(self.get_index_value, instantiated_op.index_lists.get("elements", ()))
        if op.table and positions is None:
            raise NoSuchInstanceError
        for offset, position in enumerate(positions if op.table and positions else ()):
            assert op.table
            substitute = make_substitution(dict(zip(instantiated_op.position, position, strict=False)))
            table_position = Index.of(
                self._evaluate_int(substitute(scalar_binding.constant_value))
                for scalar_binding in instantiated_op.index_lists.get("position", ())
            )
            entries.append(
                self._read_table(op.table, table_position)
                if "position" in instantiated_op.index_lists
                else self._get_table_entry(op.table, offset)
            )
        if op.name == FROM_ELEMENTS_OP:
            values = [entry if isinstance(entry, Value) else self.get_constant(entry, element) for entry in entries]
            self.append_op(op.name, {"elements": values}, result)
            return
        numbers = [entry if isinstance(entry, int) else self._get_constant_bits(entry) for entry in entries]
        size = get_storage_size(element)
        data = b"".join((bits % (1 << get_bit_width(element))).to_bytes(size, "little") for bits in numbers)
        is_splat = data == data[:size] * len(numbers)
        self.append_op(op.name, {}, result, value=DenseElements(result.type, data[:size] if is_splat else data))  # type: ignore[arg-type]

    def _get_constant_bits(self, value: Value) -> int:
        bits = next((key[0] for key, emitted in self._values.items() if emitted is value), None)  # type: ignore[index]
        if not isinstance(bits, int):
            raise NoSuchInstanceError
        return bits


def _build_affine_expression(term: Term, symbols: list[Term]) -> AffineExpr:
    """Return `term` as an affine expression over `symbols`, or raise NoSuchInstanceError."""

    def combine_terms(sign: str, parts: Sequence[Term]) -> AffineExpr:
        return reduce(
            lambda x, y: AffineExpr(sign, 0, (x, y)), (_build_affine_expression(part, symbols) for part in parts)
        )

    if term in symbols or term.value is not None:
        return AffineExpr("s", symbols.index(term)) if term.value is None else AffineExpr("constant", term.value)
    if term.op == "sum" and len(term.args) == 1:
        return combine_terms("*", [term.args[0], make_int(term.data[0])])
    if term.op == "sum":
        return combine_terms("+", [monomial * coefficient for coefficient, monomial in get_summands(term)])
    if term.op in ("product", "div"):
        return combine_terms("*" if term.op == "product" else "floordiv", term.args)
    if term.op == "wrap" and term.data[0] == 0:
        return combine_terms("mod", [term.args[0], make_int(term.data[1])])
    if term.op == "choose" and term.args[1].value == 0:
        return _build_affine_expression(term.args[2], symbols)  # an exact quotient, whose divisor must not be zero
    raise NoSuchInstanceError
