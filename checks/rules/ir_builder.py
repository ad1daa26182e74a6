"""Builds the two patterns of an instance as functions."""

from collections.abc import Hashable, Sequence

from foldcheck.checks.rules.bindings import ScalarSource
from foldcheck.checks.rules.instance import InstantiatedOp, RuleInstance, assemble_op, get_mixed_list_attributes
from foldcheck.checks.rules.rule import PatternOp
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.type_variables import Metavariable, ValueVariable
from foldcheck.semantics.smt.terms import Term, list_subterms
from foldcheck.syntax.assembly_format import make_function_type
from foldcheck.syntax.fold.rule_ast import LOOKUP
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I64,
    INDEX,
    Attribute,
    DenseArray,
    NumberAttr,
    StringAttr,
    Type,
    get_bit_width,
    get_element_type,
    wrap_to_signed,
)
from foldcheck.syntax.ir.op_names import CONSTANT_OP, FROM_ELEMENTS_OP, FUNCTION_OP, RETURN_OP, YIELD_OP
from foldcheck.syntax.ir.operation import Block, Function, Operation, Value


class InstanceBuilder:
    """Emits the ops of an instance. Subclasses define how its metavariables are represented."""

    def __init__(self, instance: RuleInstance) -> None:
        self.instance, self.bindings = instance, instance.bindings
        self.arguments: dict[Hashable, Value] = {}
        self.variables_by_value: dict[Value, ValueVariable] = {}
        self._defining_ops = {op.result: op for op in instance.rule.ops if op.has_own_result}

    def build_functions(self, name: str = "f") -> tuple[Function, Function]:
        """Return the functions of the source pattern and the result pattern, with the same arguments."""
        rule = self.instance.rule
        source_names, result_names = zip(*rule.replacements, strict=True)
        blocks = [
            self._build_pattern(rule.source_ops, source_names),
            self._build_pattern(rule.result_ops, result_names),
        ]
        type = make_function_type(list(self.arguments.values()), blocks[0].operations[-1].operands)
        functions = []
        for block in blocks:
            block.arguments = list(self.arguments.values())
            attributes = {"sym_name": StringAttr(name), "function_type": type}
            functions.append(Function(assemble_op(FUNCTION_OP, {}, attributes, [], [[block]]), (name,), ()))
        return functions[0], functions[1]

    def _build_pattern(self, ops: Sequence[PatternOp], results: Sequence[ValueVariable]) -> Block:
        self._values: dict[Hashable, Value] = {}
        self._entry_block = self._block = Block()
        self._emit_ops(ops)
        if ops is self.instance.rule.source_ops:
            self.assume_given()
        self.append_op(RETURN_OP, {"": list(map(self.get_value, results))})
        return self._entry_block

    def _emit_ops(self, ops: Sequence[PatternOp]) -> None:
        for op in ops:
            if op.has_own_result or op.name == YIELD_OP:
                self._emit_op(self.instance.instantiated_ops[op])

    # Subclass hooks

    def get_type(self, name: ValueVariable) -> Type:
        raise NotImplementedError

    def get_static_entry(self, instantiated_op: InstantiatedOp, group: str, dim: int) -> int:
        """Return the static entry of the list `group` at `dim`, or DYNAMIC if it is an operand."""
        raise NotImplementedError

    def emit_scalar(self, scalar_binding: ScalarBinding, type: Type) -> Value:
        """Return a value of `type` that equals `scalar_binding`, emitting ops if necessary."""
        raise NotImplementedError

    def get_input(self, source: ScalarSource) -> Value:
        raise NotImplementedError

    def emit_element_list(self, instantiated_op: InstantiatedOp, result: Value) -> None:
        """Emit the constant or `from_elements` that defines `result`."""
        raise NotImplementedError

    def emit_lookup(self, table: Metavariable, position: Sequence[ScalarBinding | Value], type: Type) -> Value:
        """Return the element of `table` at `position`."""
        raise NotImplementedError

    def instantiate_attribute(self, attribute: Attribute) -> Attribute:
        return attribute

    def assume_given(self) -> None:
        """Emit ops that restrict the source pattern's inputs to those that satisfy `given`."""

    # Values

    def append_op(
        self, name: str, groups: dict[str, list[Value]], result: Value | None = None, **attributes: Attribute
    ) -> Operation:
        self._block.operations.append(assemble_op(name, groups, attributes, [result] if result else []))
        return self._block.operations[-1]

    def get_constant(self, bits: int, type: Type, name: str = "") -> Value:
        """Return the constant with these `bits`. Each is emitted once, at the start of the function."""
        if (bits, type) not in self._values:
            result = self._values[bits, type] = Value(name, type)
            attributes = {"value": NumberAttr(wrap_to_signed(bits, get_bit_width(type)), type)}  # type: ignore[arg-type]
            self._entry_block.operations.insert(0, assemble_op(CONSTANT_OP, {}, attributes, [result]))
        return self._values[bits, type]

    def get_argument(self, key: Hashable, name: str, type: Type) -> Value:
        return self.arguments.setdefault(key, Value(name, type))

    def get_value(self, name: ValueVariable, dim: int | None = None) -> Value:
        """Return the value of `name`, emitting its defining op if necessary."""
        if name.evaluate_scalar:
            return self.emit_scalar(self.bindings.get_scalar(name, 0), self.get_type(name))
        if name.is_input:
            input_value = self.get_input(ScalarSource(name, dim))
            self.variables_by_value[input_value] = name
            return input_value
        if (name, dim) not in self._values:
            # The result pattern uses a value of the source pattern, so its op is not erased.
            inner, self._block = self._block, self._entry_block
            self._emit_op(self.instance.instantiated_ops[self._defining_ops[name]])
            self._block = inner
        return self._values[name, dim]

    def get_symbol_values(self, *terms: Term) -> dict[Term, Value]:
        """Return the value that each symbol in `terms` denotes."""
        sources = self.bindings.scalar_sources
        return {term: self._get_source_value(sources[term]) for term in list_subterms(terms) if term in sources}

    def _get_source_value(self, source: ScalarSource) -> Value:
        if not source.name.is_tensor:
            return self.get_value(*source)
        size, groups = Value("", INDEX), {"source": [self.get_value(source.name)]}
        self.append_op("tensor.dim", {**groups, "dim": [self.get_constant(source.dim or 0, INDEX)]}, size)
        return size

    def get_index_value(self, scalar_binding: ScalarBinding | Value) -> Value:
        return scalar_binding if isinstance(scalar_binding, Value) else self.emit_scalar(scalar_binding, INDEX)

    # Ops

    def _emit_op(self, instantiated_op: InstantiatedOp) -> None:
        op, name = instantiated_op.op, instantiated_op.op.result
        if name and op.table and op.name == LOOKUP:
            self._values[name, None] = self.emit_lookup(
                op.table, instantiated_op.index_lists["position"], self.get_type(name)
            )
            return
        result = Value(name.label, self.get_type(name)) if name else None
        attributes = {key: self.instantiate_attribute(value) for key, value in instantiated_op.attributes.items()}
        if result and op.name in (CONSTANT_OP, FROM_ELEMENTS_OP):
            self.emit_element_list(instantiated_op, result)
            self._block.operations[-1].attributes |= attributes
        else:
            groups = {group: list(map(self.get_value, names)) for group, names in op.operands.items()}
            mixed = get_mixed_list_attributes(op)
            for group, scalar_bindings in instantiated_op.index_lists.items():
                has_static_entries = group in mixed or group == "sizes"
                numbers = [
                    self.get_static_entry(instantiated_op, group, dim) if has_static_entries else DYNAMIC
                    for dim in range(len(scalar_bindings))
                ]
                groups[group] = [
                    self.get_index_value(entry)
                    for entry, number in zip(scalar_bindings, numbers, strict=True)
                    if number == DYNAMIC
                ]
                attributes |= {mixed[group]: DenseArray(I64, tuple(numbers))} if group in mixed else {}
            regions = [[self._build_body(op, name)]] if name and (op.body or op.table) else []
            self.append_op(op.name, groups, result, **attributes).regions += regions
        if name and result:
            self._values[name, None], self.variables_by_value[result] = result, name

    def _build_body(self, op: PatternOp, result: ValueVariable) -> Block:
        block = Block([Value("", INDEX) for _ in range(self.bindings.get_rank(result.axes))])
        for dim, index in enumerate(block.arguments if op.arguments else ()):
            self._values[(op.arguments[0], dim) if op.arguments[0].per_dim_of else (op.arguments[dim], None)] = (
                index
            )
        outer, self._block = self._block, block
        if op.table:
            element = self.emit_lookup(op.table, block.arguments, get_element_type(self.get_type(result)))
            self.append_op(YIELD_OP, {"value": [element]})
        self._emit_ops(op.body or ())
        self._block = outer
        return block
