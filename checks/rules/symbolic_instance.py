"""Interprets both patterns of an instance with the semantics of `verify`, with symbolic metavariables.

The ops run on dynamic types. Each size that may be static then adds its own condition.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from foldcheck.checks.refinement import obligations
from foldcheck.checks.refinement.fastmath_choices import list_fastmath_choices
from foldcheck.checks.refinement.vc_generator import FunctionPair, VcGenerator
from foldcheck.checks.rules.bindings import STATIC_SIZE, Bindings, ScalarSource, format_entry_label
from foldcheck.checks.rules.instance import InstantiatedOp, RuleInstance
from foldcheck.checks.rules.ir_builder import InstanceBuilder
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.type_variables import Metavariable, ValueVariable
from foldcheck.encodings.declared_ops import DeclaredSemantics
from foldcheck.semantics import op_context, static_shapes
from foldcheck.semantics.interpreter import run_function
from foldcheck.semantics.smt.context import get_index_width
from foldcheck.semantics.smt.integers import is_in_signed_range
from foldcheck.semantics.smt.terms import TRUE, ZERO, Symbol, Term, TermRewriter, list_subterms, make_and, make_or
from foldcheck.semantics.state import State
from foldcheck.semantics.symbolic_values import apply_symbol, make_symbolic_scalar, make_symbolic_value
from foldcheck.semantics.uninitialized import depends_on_uninitialized, list_computed_parts
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor
from foldcheck.syntax.ir.attributes import DYNAMIC, INDEX, TensorType, Type, get_element_type
from foldcheck.syntax.ir.operation import Operation, Value


class _SymbolicInstanceBuilder(InstanceBuilder):
    """Emits synthetic ops with their own semantics for what MLIR cannot express, such as a symbolic constant."""

    def __init__(self, instance: RuleInstance, assume_no_poison: bool) -> None:
        super().__init__(instance)
        self._assume_no_poison = assume_no_poison
        self._semantics_by_op: dict[Operation, DeclaredSemantics] = {}

    def is_pure(self, op: Operation) -> bool:
        return True

    def get_op_semantics(self, op: Operation) -> DeclaredSemantics | None:
        return self._semantics_by_op.get(op)

    def get_significant_attributes(self, op: Operation) -> Hashable:
        return frozenset(op.attributes.items())

    def _emit_synthetic_op(
        self, operands: list[Value], result: Value, compute: Callable[..., RuntimeValue]
    ) -> Value:
        self._semantics_by_op[self.append_op("rule.hole", {"": operands}, result)] = lambda op_state, values: [
            compute(op_state, *values)
        ]
        return result

    def get_type(self, name: ValueVariable) -> Type:
        element = self.bindings.get_element_type(name.element_type)
        if not name.is_tensor:
            return element
        shape, encoding = self.bindings.get_layout(name)
        sizes = tuple(DYNAMIC if size.value is None else size.value for size in shape)
        return TensorType(sizes, element, self.bindings.find_literal_encoding(encoding))

    def get_static_entry(self, instantiated_op: InstantiatedOp, group: str, dim: int) -> int:
        """Return the entry that agrees with the interpreted type, for a size. Any other entry is DYNAMIC."""
        op = instantiated_op.op
        sized = op.slice or op.result
        if group != "sizes" or sized is None:
            return DYNAMIC
        type: Any = self.get_type(sized)
        return next(
            (
                type.shape[retained_dim]
                for retained_dim in (op.retained_dims(self.bindings)[dim] if op.retained_dims else [dim])
            ),
            1,
        )

    def get_input(self, source: ScalarSource) -> Value:
        return self.get_argument(source, format_entry_label(*source), self.get_type(source.name))

    def emit_scalar(self, scalar_binding: ScalarBinding, type: Type) -> Value:
        operands = self.get_symbol_values(scalar_binding.value, scalar_binding.is_defined)
        if scalar_binding.is_defined is TRUE and scalar_binding.value in operands:
            return operands[scalar_binding.value]

        def compute(op_state: op_context.OpContext, *scalars: Scalar) -> Scalar:
            substitute = make_substitution(dict(zip(operands, (scalar.bits for scalar in scalars), strict=True)))
            op_state.add_precondition(substitute(scalar_binding.is_defined), "each divisor is positive")
            bits, poison = substitute(scalar_binding.value), make_or(scalar.poison for scalar in scalars)
            if type is INDEX:  # as in affine.apply
                poison |= ~is_in_signed_range(bits, get_index_width())
            return Scalar.from_bits(bits, type, poison)

        return self._emit_synthetic_op(list(operands.values()), Value("", type), compute)

    def _make_element_getter(self, table: Metavariable) -> Callable[[Index], Scalar]:
        type = self.bindings.get_element_type(table.element_type)
        may_be_poison, is_constant = not self._assume_no_poison, self.bindings.make_static_flag(table.label)

        def get_element(position: Index) -> Scalar:
            element = make_symbolic_scalar(table.label, type, None, position, _apply_at_position, may_be_poison)
            return element._replace(poison=element.poison & ~is_constant)

        return get_element

    def _get_static_shape(self, name: ValueVariable) -> Index:
        return Index(map(static_shapes.get_static_value, self.bindings.get_layout(name).shape))

    def emit_lookup(self, table: Metavariable, position: Sequence[ScalarBinding | Value], type: Type) -> Value:
        def compute(op_state: op_context.OpContext, *indices: Scalar) -> Scalar:
            element_position = op_state.resolve_indices(indices, "an index")
            if table.first_use:
                op_state.add_precondition(
                    self._get_static_shape(table.first_use).contains(element_position), "the indices are in bounds"
                )
            return self._make_element_getter(table)(element_position)

        return self._emit_synthetic_op(list(map(self.get_index_value, position)), Value("", type), compute)

    def emit_element_list(self, instantiated_op: InstantiatedOp, result: Value) -> None:
        op, table = instantiated_op.op, instantiated_op.op.table
        assert op.result
        shape = self._get_static_shape(op.result)
        if table is None:
            scalars = [
                *(self.get_value(name) for names in op.operands.values() for name in names),
                *map(self.get_index_value, instantiated_op.index_lists.get("elements", ())),
            ]
            if op.is_splat:
                self._emit_synthetic_op(scalars, result, lambda _, value: Tensor(shape, lambda _: value))
            else:
                self._emit_synthetic_op(
                    scalars,
                    result,
                    lambda _, *items: Tensor.from_elements(shape, items, get_element_type(result.type)),
                )
            return
        assert table.first_use
        whole = Tensor(self._get_static_shape(table.first_use), self._make_element_getter(table))

        def get_table_position(position: Index) -> Index:
            substitute = make_substitution(dict(zip(instantiated_op.position, position, strict=True)))
            return Index(
                substitute(static_shapes.get_static_value(scalar_binding.constant_value))
                for scalar_binding in instantiated_op.index_lists["position"]
            )

        def compute(op_state: op_context.OpContext) -> Tensor:
            if "position" not in instantiated_op.index_lists:
                return whole if op.result is table.first_use else op_state.reshape_tensor(whole, shape)
            op_state.add_pointwise_precondition(
                shape, lambda i: whole.shape.contains(get_table_position(i)), "the indices are in bounds"
            )
            return Tensor(shape, lambda i: whole[get_table_position(i)])

        self._emit_synthetic_op([], result, compute)


def _apply_at_position(symbol: Symbol, position: Sequence[Term], _: Index) -> Term:
    """Apply `symbol` to `position`, or to 0 at rank 0.

    This distinguishes the element of a 0-d tensor from a scalar input, which a condition may mention.
    """
    return symbol(*(position or [ZERO]))


def _make_argument(bindings: Bindings, source: Hashable, value: Value, may_be_poison: bool) -> RuntimeValue:
    has_rank_0 = isinstance(value.type, TensorType) and not value.type.shape
    argument = make_symbolic_value(
        value.name, value.type, None, _apply_at_position if has_rank_0 else apply_symbol, may_be_poison
    )
    if isinstance(argument, Scalar) and isinstance(source, ScalarSource):
        is_constant = bindings.get_scalar(source.name, source.dim or 0).is_constant
        return argument._replace(poison=argument.poison & ~is_constant)
    return argument


def make_substitution(values: dict[Term, Term]) -> Callable[[Term], Term]:
    """Return a function that replaces the keys of `values` in a term."""
    return TermRewriter({symbol: value for symbol, value in values.items() if symbol is not value})


class InstanceExecution:
    """The symbolic execution of an instance. Create and use it inside the instance's `enable_placeholders`."""

    def __init__(
        self,
        instance: RuleInstance,
        is_source_only: bool = False,
        fastmath_index: int = 0,
        assume_no_poison: bool = False,
    ) -> None:
        """`fastmath_index` selects among the nondeterministic choices that the source pattern's flags allow."""
        self.instance = instance
        assume_no_poison |= instance.assume_no_poison
        builder = _SymbolicInstanceBuilder(instance, assume_no_poison)
        before, after = builder.build_functions()
        self.variables_by_value = builder.variables_by_value
        pair = FunctionPair(
            before, after, builder, instance.bindings.declarations, assume_no_poison=assume_no_poison
        )
        choices = list_fastmath_choices(pair)
        self.has_other_choices = fastmath_index + 1 < len(choices)
        self.vc_generator = generator = VcGenerator(
            pair._replace(fastmath=choices[min(fastmath_index, len(choices) - 1)])
        )
        arguments = [
            _make_argument(instance.bindings, source, value, pair.can_be_poison(index))
            for index, (source, value) in enumerate(builder.arguments.items())
        ]
        self._arguments = dict(zip(builder.arguments, arguments, strict=True))
        generator.before.add_precondition(before.op, instance.premise, "the rule applies")
        self.source_outputs = run_function(generator.before, before, arguments)
        self.source_values = self._constrain_static_shapes(generator.before)
        facts = make_and([instance.given, *instance.bindings.lemmas])
        generator.before.add_precondition(before.op, self.substitute_runtime_values(facts), "what is given holds")
        generator.before.add_precondition(
            before.op, self.make_no_poison_condition([instance.given]), "what is given holds"
        )
        generator.create_after_state()
        if is_source_only:
            return
        self.result_outputs = run_function(generator.after, after, arguments)
        self.result_values = self._constrain_static_shapes(generator.after)
        generator.result_obligations = list(
            obligations.generate_result_obligations(before.type.results, self.source_outputs, self.result_outputs)
        )

    def _constrain_static_shapes(self, interpreter: State) -> dict[ValueVariable, RuntimeValue]:
        """Add a precondition for each static size, and return the run-time value of each variable."""
        runtime_values: dict[ValueVariable, RuntimeValue] = {}
        for op, _, results in interpreter.trace.entries:
            for value, actual in results:
                if (name := self.variables_by_value.get(value)) and not name.per_dim_of:
                    runtime_values[name] = actual
                if name and isinstance(actual, Tensor) and (interpreter.config.assumes_conditions or name.is_new):
                    pairs = list(zip(self.instance.bindings.get_layout(name).shape, actual.shape, strict=True))
                    for static, size in pairs if interpreter.config.assumes_conditions else ():
                        _bind_static_size(interpreter, static, size)
                    has_static_shape = make_and(
                        static_shapes.require_if_static(size.equals, static) for static, size in pairs
                    )
                    interpreter.add_precondition(op, has_static_shape, "the run-time shape is that of the type")
        return runtime_values

    @property
    def has_uninitialized_dependency(self) -> bool:
        """Whether a result of either pattern depends on uninitialized contents other than by copying them."""
        values = (*self.source_outputs, *self.result_outputs)
        elements = (
            value[value.shape.make_symbolic_index()] if isinstance(value, Tensor) else value for value in values
        )
        return depends_on_uninitialized(
            part for value in elements if isinstance(value, Scalar) for part in list_computed_parts(value.value)
        )

    def assume_condition(self, condition: Term) -> None:
        """Assume `condition` in both patterns from here on."""
        generator = self.vc_generator
        if generator.assumptions.simplify_term(condition) is not TRUE:
            generator.before.add_precondition(generator.pair.before.op, condition, "what was proved holds")
            generator.after.shape_constraints.add_constraint(condition)
            del generator.assumptions

    def make_no_poison_condition(self, terms: Iterable[Term]) -> Term:
        """Return the condition that no scalar which `terms` mention is poison."""
        sources = self.instance.bindings.scalar_sources
        mentioned = (sources[term] for term in list_subterms(terms) if term in sources)
        values = (self._arguments.get(source) or self.source_values.get(source.name) for source in mentioned)
        return make_and(~value.poison for value in values if isinstance(value, Scalar))

    def substitute_runtime_values(self, term: Term) -> Term:
        """Return `term` with its symbols replaced by the values that the source pattern computes."""
        values = {}
        for symbol in list_subterms([term]):
            name, dim = self.instance.bindings.scalar_sources.get(symbol, (None, None))
            if name in self.source_values:
                actual: Any = self.source_values[name]
                values[symbol] = actual.shape[dim] if name.is_tensor else actual.bits
        return make_substitution(values)(term)


def _bind_static_size(interpreter: State, static: Term, size: Term) -> None:
    """Bind the symbol in `static` to the run-time `size`. This is sound, as it is unused if the dim is dynamic."""
    number = static_shapes.get_static_value(static)
    if number.op != "symbol" or number.data.key[1] != STATIC_SIZE:
        return
    is_free = static is static_shapes.make_static_if(Bindings.make_static_flag(*number.data.key[::2]), number)
    if (
        is_free
        and number not in interpreter.shape_constraints.bindings
        and number not in list_subterms([interpreter.shape_constraints.simplify(size)])
    ):
        interpreter.shape_constraints.bind_variable(number, size)
