"""Compiles the types, operands and attributes of one op of a rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from foldcheck.checks.refinement.inputs import encode_number
from foldcheck.checks.rules.bindings import Bindings
from foldcheck.checks.rules.frontend.builtin_functions import RuleExpressionCompiler
from foldcheck.checks.rules.frontend.expression_compiler import SCALAR, SIZE, TYPE, RuleExpression, get_name_token
from foldcheck.checks.rules.frontend.symbol_table import RuleSymbolTable
from foldcheck.checks.rules.rule import ListEvaluator, PatternOp
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.type_variables import (
    ElementTypeVariable,
    Locatable,
    Metavariable,
    RankVariable,
    ShapeVariable,
    StaticLayout,
    ValueVariable,
)
from foldcheck.encodings.expression_compiler import Node, raise_input_error
from foldcheck.semantics import static_shapes
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.integers import wrap_signed
from foldcheck.semantics.smt.terms import FALSE, ZERO, Term
from foldcheck.syntax.assembly_format import ANY, RESULT, Operands, TypeConstraint
from foldcheck.syntax.attribute_parser import AttributeParser
from foldcheck.syntax.fold.rule_ast import (
    AttributeSyntax,
    ListItem,
    OpSyntax,
    TensorTypeSyntax,
    TypeSyntax,
    get_location,
)
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I1,
    I32,
    I64,
    INDEX,
    UNIT,
    Attribute,
    FloatType,
    IntegerType,
    ShapedType,
    TensorType,
    Type,
    get_bit_width,
    join_with_commas,
)
from foldcheck.syntax.ir.errors import InputError

ShapeEvaluator = Callable[[Bindings], list[Term]]

# A constraint that accepts all of these as elements does not restrict the element type.
_PROBE_TYPES = (I1, IntegerType(8), I32, I64, INDEX, FloatType("f16"), FloatType("f32"))
_MAX_PROBE_RANK = 5


def accepts_element(constraint: TypeConstraint, element: Type) -> bool:
    """Return True if `constraint` accepts `element` as a scalar, or a tensor of it."""
    tensors = (TensorType((1,) * rank, element) for rank in range(_MAX_PROBE_RANK + 1))
    return constraint.accepts(element) or any(map(constraint.accepts, tensors))


def get_static_shape(bindings: Bindings, name: ValueVariable) -> Any:
    return bindings.get_layout(name).shape


def get_static_entries(bindings: Bindings, entries: ListEvaluator) -> Any:
    return [entry.static_entry for entry in entries(bindings)]


@dataclass
class ShapeDerivation:
    """A shape that follows from others. It is only a default, unless the verifier forces it (`is_forced`)."""

    variable: ValueVariable
    shape: ShapeEvaluator
    dependencies: list[ShapeVariable]
    is_forced: bool


class OpCompiler:
    """The primitives with which `type_constraints` applies the relations of an op."""

    def __init__(self, scope: RuleSymbolTable, syntax: OpSyntax, result: ValueVariable | None) -> None:
        self.scope, self.syntax, self.name_token = scope, syntax, syntax.name_token
        self.op = PatternOp(
            syntax.name, result, get_location(syntax.name_token), syntax.attributes, syntax.is_splat
        )
        self.expression_compiler = RuleExpressionCompiler(scope).with_context(is_emitted_value=True)
        self.derivations: list[ShapeDerivation] = []
        scope.shape_dependencies = []

    @property
    def result(self) -> ValueVariable:
        return self.op.result or raise_input_error(
            self.name_token, f"{self.name_token} needs a name for its result"
        )

    # Operands

    def compile_operands(self, group: str) -> list[ValueVariable]:
        if group not in self.op.operands:
            for item in self.syntax.groups[group]:
                if item.is_list:
                    raise_input_error(
                        item.node, f"the {group} of {self.name_token} must be listed individually, without `...`"
                    )
            self.op.operands[group] = [self.compile_value(item.node) for item in self.syntax.groups[group]]
        return self.op.operands[group]

    def compile_value(self, node: Any) -> ValueVariable:
        token = get_name_token(node)
        symbol = self.scope.symbols.get(token)
        if token.startswith("%") and not (isinstance(symbol, ValueVariable) and symbol.per_dim_of):
            return self.scope.resolve_variable(token)
        return self.compile_computed_scalar(node)

    def compile_computed_scalar(self, node: Node, is_constant: bool = False) -> ValueVariable:
        """Return an anonymous scalar for `node`. A number is converted to its type, and a constant wraps to it."""
        expression = self.expression_compiler.with_context(is_emitted_value=not is_constant).compile(node)
        is_number = expression.kind != SCALAR
        expression = self.expression_compiler.convert_kind(expression, SCALAR, node)
        name = self.scope.create_variable("", node, scalar_type=expression.type_info)
        if is_number:
            name.element_type.add_constraint()
        metavariable = self.scope.symbols.get(get_name_token(node))
        if is_constant and self.scope.is_in_source_pattern and isinstance(metavariable, Metavariable):
            metavariable.constant_type = name.element_type

        def evaluate_scalar(bindings: Bindings, dim: int) -> ScalarBinding:
            unconverted: ScalarBinding = expression.evaluate(bindings, dim)._replace(is_inline=FALSE)
            type = bindings.get_element_type(name.element_type)
            if not (is_number or is_constant):
                return unconverted
            bits = (
                (lambda n: encode_number(n, type)) if is_number else (lambda n: wrap_signed(n, get_bit_width(type)))
            )
            constant_value = static_shapes.compute_size(bits, unconverted.constant_value)
            return unconverted._replace(
                value=static_shapes.get_static_value(constant_value), constant_value=constant_value
            )

        name.evaluate_scalar = evaluate_scalar
        return name

    def compile_scalar_operand(self, group: str, elements: ElementTypeVariable | Type) -> ValueVariable:
        (name,) = self.compile_operands(group)
        return self.require_scalar(name, elements)

    def compile_values(self, group: str) -> list[ValueVariable]:
        """Return the operands of `group`, or the result. A group that accepts only tensors constrains them."""
        names = [self.result] if group == RESULT else self.compile_operands(group)
        constraint = self.get_constraint(group)
        accepted = [accepts_element(constraint, type) for type in _PROBE_TYPES]
        for name in names if any(accepted) and not any(map(constraint.accepts, _PROBE_TYPES)) else ():
            name.axes.unify(RankVariable(True), self.name_token)
            if not all(accepted):
                name.element_type.add_constraint(partial(accepts_element, constraint))
        return names

    def compile_tensors(self, group: str) -> list[ValueVariable]:
        names = self.compile_values(group)
        for name in names:
            name.axes.unify(RankVariable(True), self.name_token)
        return names

    def compile_tensor(self, group: str) -> ValueVariable:
        names = self.compile_tensors(group)
        if len(names) != 1:
            raise_input_error(
                self.name_token, f"expected 1 value as the {group} of {self.name_token}, got {len(names)}"
            )
        return names[0]

    def get_group(self, name: str) -> Operands:
        return next(group for group in OP_DEFINITIONS[self.op.name].groups if group.name == name)

    def get_constraint(self, group: str) -> TypeConstraint:
        if group == RESULT:
            return OP_DEFINITIONS[self.op.name].result_constraint or ANY
        return self.get_group(group).constraint

    def require_tensor_result(self) -> ValueVariable:
        self.result.axes.unify(RankVariable(True), self.name_token)
        return self.result

    def require_scalar(self, name: ValueVariable, elements: ElementTypeVariable | Type) -> ValueVariable:
        name.axes.unify(RankVariable(False), self.name_token)
        name.element_type.unify(
            elements if isinstance(elements, ElementTypeVariable) else ElementTypeVariable(elements),
            self.name_token,
        )
        return name

    def compile_dim_list(
        self,
        items: Sequence[ListItem],
        axes: RankVariable,
        compile: Callable[[RankVariable | None, Node], RuleExpression],
    ) -> Callable[[Bindings], list[Any]]:
        """Return the evaluator of `items`, as a list with one entry for each dim of `axes`."""
        spread = [n for n, item in enumerate(items) if item.is_list]
        if spread[1:]:
            raise_input_error(items[spread[1]].node, "a list can have `...` only once")
        inner = axes if len(items) == 1 else self.scope.create_rank_variable()
        parts = [(compile(inner if item.is_list else None, item.node).evaluate, item.is_list) for item in items]
        if not spread or len(items) == 1:
            axes.unify(
                RankVariable(True, None if spread else len(items)), items[0].node if items else self.name_token
            )
            if inner is not axes:
                inner.unify(RankVariable(True, 0), self.name_token)
        else:
            self.scope.add_end_relation(axes, inner, (spread[0], len(items) - spread[0] - 1), items[0].node)
        return lambda bindings: [
            run(bindings, dim)
            for run, is_list in parts
            for dim in range(bindings.get_rank(inner) if is_list else 1)
        ]

    def compile_indices(
        self, group: str, axes: RankVariable, inline: bool = True, items: Sequence[ListItem] | None = None
    ) -> ListEvaluator:
        """Compile and return the index list `group`.

        With `inline`, MLIR accepts static entries as well as values.
        """
        self.op.index_lists[group] = self.compile_dim_list(
            self.syntax.groups[group] if items is None else items,
            axes,
            lambda list_dims, node: self.expression_compiler.with_context(
                list_dims=list_dims, can_be_inline=inline
            ).compile_index(node),
        )
        return self.op.index_lists[group]

    # Types

    def require_same_element_type(self, first: ValueVariable, *others: ValueVariable) -> None:
        """Unify the rank and element type of `first` with those of `others`."""
        for other in others:
            first.axes.unify(other.axes, self.name_token)
            first.element_type.unify(other.element_type, self.name_token)

    def require_same_shape(self, first: ValueVariable, second: ValueVariable) -> None:
        """Require the same rank, static sizes and encoding of `first` and `second`."""
        first.axes.unify(second.axes, self.name_token)
        self.op.same_shape_pairs.append((first, second))

    def derive_shape(
        self, name: ValueVariable, shape: ShapeEvaluator, *dependencies: ValueVariable, is_forced: bool = True
    ) -> None:
        shape_variables = [
            *self.scope.shape_dependencies,
            *(dependency.shape_variable for dependency in dependencies),
        ]
        self.derivations.append(ShapeDerivation(name, shape, shape_variables, is_forced))

    def apply_type_annotation(self, name: ValueVariable, syntax: TypeSyntax) -> None:
        """Apply the annotation `syntax` to `name`.

        In the result pattern, a determined type is checked against it.
        """
        is_defining = self.scope.is_in_source_pattern or not name.shape_variable.is_determined
        if isinstance(syntax, ShapedType):
            raise_input_error(
                self.name_token, f"write the type {syntax} at the operand's definition, not in {self.name_token}"
            )
        elif isinstance(syntax, Type):
            self.require_scalar(name, syntax)
        elif isinstance(syntax, TensorTypeSyntax):
            self.scope.shape_dependencies = []
            layout = self._compile_layout(name, syntax)
            if is_defining:
                name.shape_variable.root.explicit_layouts.append(layout)
                name.shape_variable.root.dependencies += self.scope.shape_dependencies
            else:
                self.op.restated_types.append((name, layout))
        else:
            other = self.expression_compiler.compile(syntax, TYPE).variable
            self.require_same_element_type(name, other)
            if is_defining:
                name.shape_variable.unify(other.shape_variable)
            elif name.is_tensor:
                self.op.restated_types.append((name, lambda bindings: bindings.get_layout(other)))

    def _compile_layout(self, name: ValueVariable, syntax: TensorTypeSyntax) -> Callable[[Bindings], StaticLayout]:
        sizes = self.expression_compiler.with_context(is_in_shape=True, can_be_dynamic=True, is_emitted_value=False)
        shape = self.compile_dim_list(
            syntax.dims,
            name.axes,
            lambda list_dims, node: sizes.with_context(list_dims=list_dims).compile(node, SIZE),
        )
        if syntax.element is not None:
            element = ValueVariable(
                "", get_location(syntax.token), axes=RankVariable(False), element_type=name.element_type
            )
            self.apply_type_annotation(element, syntax.element)
        encoding = self._compile_encoding(name, syntax)
        return lambda bindings: StaticLayout(tuple(shape(bindings)), encoding(bindings))

    def _compile_encoding(self, name: ValueVariable, syntax: TensorTypeSyntax) -> Callable[[Bindings], Term]:
        if isinstance(syntax.encoding, AttributeSyntax):
            self.scope.literal_encoding_users.append(name)
            attribute = self.compile_attribute(syntax.encoding, name.axes)
            return lambda bindings: bindings.intern_literal_encoding(attribute(bindings))
        if syntax.encoding is not None:
            expression = self.expression_compiler.compile_encoding(name, syntax.encoding)
            return lambda bindings: expression.evaluate(bindings, 0)
        if syntax.is_encoded and not self.scope.is_in_source_pattern:
            raise_input_error(
                syntax.token, f"the result pattern must specify the encoding of {name.label}, not `_`"
            )
        return (lambda bindings: bindings.make_free_encoding(name.label)) if syntax.is_encoded else (lambda _: ZERO)

    # Attributes

    def compile_attribute(
        self, syntax: AttributeSyntax, axes: RankVariable | None = None
    ) -> Callable[[Bindings], Attribute]:
        """Return the evaluator of the attribute `syntax`. A list in it has one entry for each dim of `axes`."""
        compiler = self.expression_compiler.with_context(can_be_dynamic=axes is not None, is_emitted_value=False)
        segments = [
            segment
            if isinstance(segment, str)
            else (
                compiler.with_context(list_dims=axes if segment.is_list else None)
                .compile(segment.node, SIZE)
                .evaluate,
                segment.is_list,
            )
            for segment in syntax.segments
        ]

        def format_numbers(bindings: Bindings, run: Callable[[Bindings, int], Term], is_list: bool) -> str:
            numbers = (
                bindings.get_placeholder(run(bindings, dim))
                for dim in range(bindings.get_rank(axes) if axes and is_list else 1)
            )
            return join_with_commas("?" if number == DYNAMIC else number for number in numbers)

        def evaluate_attribute(bindings: Bindings) -> Attribute:
            attribute = parse_attribute_at(
                "".join(
                    segment if isinstance(segment, str) else format_numbers(bindings, *segment)
                    for segment in segments
                ),
                syntax.token,
            )
            semantics = axes and len(segments) > 1 and bindings.declarations.find_encoding(attribute)
            if semantics and not semantics.can_bind_metavariables:
                raise_input_error(
                    syntax.token, "only an encoding that a .fold file declares can have metavariables"
                )
            return attribute

        return evaluate_attribute

    def compile_attributes(self) -> None:
        """Compile the discardable attributes, and the metavariables that the type constraints did not consume."""
        for name, node in self.syntax.attribute_metavariables.items():
            if name not in self.op.attributes:
                self._compile_unit_attribute(name, node)
        dictionary = self.syntax.dictionary
        if isinstance(dictionary, AttributeSyntax):
            attribute = self.compile_attribute(dictionary)
            self.op.discardable_attributes = lambda bindings: dict(getattr(attribute(bindings), "entries", ()))
        elif dictionary:
            self.scope.resolve_metavariable(dictionary, "attributes")
            self.op.discardable_attributes = lambda bindings: {
                contract.name: UNIT
                for contract in bindings.declarations.user_library.contracts
                if contract.must_keep or contract.must_drop
            }

    def _compile_unit_attribute(self, name: str, node: Any) -> None:
        if name not in _UNIT_ATTRIBUTE_NAMES or node.data != "name":
            raise_input_error(node, f"the {name} of {self.name_token} cannot be a metavariable")
        metavariable = self.scope.resolve_metavariable(node.children[0], "flag")
        self.op.attributes[name] = lambda bindings: UNIT if bindings.rule_case.choices[metavariable] else None


_UNIT_ATTRIBUTE_NAMES = ("nofold", "unique")


def parse_attribute_at(text: str, location: Locatable) -> Attribute:
    """Return the attribute that `text` denotes, or raise InputError at `location`."""
    try:
        return AttributeParser().parse(text)
    except InputError as error:
        raise_input_error(location, f"{error.message} in '{text[:60]}'")
