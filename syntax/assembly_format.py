"""Custom op syntax, declared as a sequence of directives that each parse and print one element.

MLIR lets every op parse itself, so no single grammar covers the ops. An `AssemblyFormat` corresponds to ODS's
`assemblyFormat`. It also defines the op's operand groups, in the order in which it names them.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I1,
    I32,
    I64,
    UNIT,
    AnyTensorType,
    Attribute,
    DenseArray,
    DictionaryAttr,
    FunctionType,
    IndexType,
    IntegerType,
    NumberAttr,
    OpaqueAttr,
    TensorType,
    Type,
    join_with_commas,
)
from foldcheck.syntax.ir.attributes import INDEX as INDEX_TYPE
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation, Value
from foldcheck.syntax.parser import Parser

RESULT = "result"
SEGMENT_SIZES = "operandSegmentSizes"


class TypeConstraint(NamedTuple):
    """The types that an operand or result may have."""

    description: str
    accepts: Callable[[Type], bool]

    def verify_values(self, values: Sequence[Value], role: str) -> None:
        """Raise InvalidIRError unless all `values` have an accepted type. `role` names them in the message."""
        for value in values:
            if not self.accepts(value.type):
                verify_that(False, f"expected the {role} to be {self.description}, got {value.type}")


ANY = TypeConstraint("any type", lambda _: True)
INDEX = TypeConstraint("index", lambda type: type is INDEX_TYPE)
RANKED = TypeConstraint("a ranked tensor", lambda type: isinstance(type, TensorType))
TENSOR = TypeConstraint("a tensor", lambda type: isinstance(type, AnyTensorType))


class OperationState:
    """The state of an op that is being parsed."""

    def __init__(self, parser: Parser, op: Operation) -> None:
        self.parser = parser
        self.op = op
        self.groups: dict[str, list[Value]] = {}
        self.types: dict[str, Type] = {}
        self.result_types: Sequence[Type] | None = None
        self.region_arguments: list[Value] = []  # of a region that is parsed later
        self.payload: tuple[str, dict[str, Attribute]] | None = None  # the op of the short form of a region

    def get_stated_types(self, group: str) -> list[Type]:
        """Return the types that the text states for `group`, whose values may be defined later in the region."""
        types = dict(self.op.stated_types)
        return [types[value] for value in self.groups[group]]


class PrintState(NamedTuple):
    """The state of an op that is being printed."""

    op: Operation
    groups: Mapping[str, Sequence[Value]]
    discardable_attributes: Mapping[str, Attribute]
    format_names: Callable[[Sequence[Value]], str]
    print_region: Callable[..., str]  # takes a region, and whether to print its entry block's label


class Directive:
    """One element of an assembly format."""

    attribute_name = ""  # the inherent attribute that it parses and prints
    region_count = 0  # the number of regions that it adds to the op

    def parse(self, state: OperationState) -> None:
        """Consume this element's tokens and record their values in `state`."""
        raise NotImplementedError

    def print(self, state: PrintState) -> str:
        """Return this element's text."""
        raise NotImplementedError

    def get_dictionary_entries(self, op: Operation) -> Mapping[str, Attribute]:
        """Return the inherent attributes that this element leaves to the attribute dictionary."""
        return {}

    def verify(self, op: Operation) -> None:
        """Verify the attribute, which the generic form may omit or set to any value."""

    def can_print(self, op: Operation) -> bool:
        """Return True if the custom form represents the valid `op` without loss."""
        return True


class LiteralToken(Directive):
    """A keyword or a punctuation token."""

    def __init__(self, token: str) -> None:
        self.token = token

    def parse(self, state: OperationState) -> None:
        state.parser.expect_token(self.token)

    def print(self, state: PrintState) -> str:
        return self.token


class Operands(Directive):
    """A variadic operand group, in `brackets` if given. With `optional`, an empty group omits its brackets."""

    def __init__(
        self, name: str, constraint: TypeConstraint = ANY, brackets: str = "", optional: bool = False
    ) -> None:
        self.name, self.constraint, self.brackets, self.is_optional = name, constraint, brackets, optional

    def parse(self, state: OperationState) -> None:
        parser = state.parser
        if not self.brackets:
            state.groups[self.name] = parser.parse_operands()
        elif self.is_optional and parser.peek_token() != self.brackets[0]:
            state.groups[self.name] = []
        else:
            state.groups[self.name] = parser.parse_delimited_list(self.brackets[0], parser.parse_operand)

    def print(self, state: PrintState) -> str:
        names = state.format_names(state.groups[self.name])
        return self.brackets[:1] + names + self.brackets[1:] if names or not self.is_optional else ""


class Operand(Operands):
    """Exactly one operand."""

    def parse(self, state: OperationState) -> None:
        state.groups[self.name] = [state.parser.parse_operand()]


class MixedIndexList(Operands):
    """A list of integers and index values. The attribute holds the integers, and DYNAMIC for each value."""

    def __init__(self, attribute: str, brackets: str = "[]") -> None:
        super().__init__(attribute.removeprefix("static_").replace("_", " "), INDEX, brackets)
        self.attribute_name = attribute

    def parse(self, state: OperationState) -> None:
        parser = state.parser
        items = parser.parse_delimited_list(
            self.brackets[0],
            lambda: parser.parse_operand() if parser.peek_token().startswith("%") else parser.parse_integer(),
        )
        state.groups[self.name] = [item for item in items if isinstance(item, Value)]
        static_values = tuple(DYNAMIC if isinstance(item, Value) else item for item in items)
        state.op.attributes[self.attribute_name] = DenseArray(I64, static_values)

    def get_static_values(self, op: Operation) -> tuple[int, ...]:
        return op.require_attribute(self.attribute_name, DenseArray).values

    def print(self, state: PrintState) -> str:
        values = iter(state.groups[self.name])
        items = (
            state.format_names([next(values)]) if entry == DYNAMIC else entry
            for entry in self.get_static_values(state.op)
        )
        return self.brackets[0] + join_with_commas(items) + self.brackets[1]


class TypeOf(Directive):
    """The common type of the named operands, and of the result if RESULT is in `names`."""

    def __init__(self, *names: str, result: int = 0) -> None:
        self.names, self.result_index = names, result

    def parse(self, state: OperationState) -> None:
        type = state.parser.parse_type()
        for name in self.names:
            state.types[name] = type
            state.op.stated_types += [(value, type) for value in state.groups.get(name, ())]

    def print(self, state: PrintState) -> str:
        name = self.names[0]
        return str((state.op.results[self.result_index] if name == RESULT else state.groups[name][0]).type)


class TypesOf(Directive):
    """The type of each operand of a group."""

    def __init__(self, name: str) -> None:
        self.name = name

    def parse(self, state: OperationState) -> None:
        state.parser.record_operand_types(
            state.op, state.groups[self.name], state.parser.parse_comma_separated(state.parser.parse_type)
        )

    def print(self, state: PrintState) -> str:
        return join_with_commas(value.type for value in state.groups[self.name])


class YieldedTypes(TypesOf):
    """`: types`, unless the group is empty."""

    def parse(self, state: OperationState) -> None:
        if state.groups[self.name]:
            state.parser.expect_token(":")
            super().parse(state)

    def print(self, state: PrintState) -> str:
        return f": {super().print(state)}" if state.groups[self.name] else ""


class _ResultTypeList(Directive):
    """An optional `-> types`."""

    def parse(self, state: OperationState) -> None:
        parser = state.parser
        if not parser.accept_token("->"):
            state.result_types = []
        else:
            state.result_types = (
                parser.parse_delimited_list("(", parser.parse_type)
                if parser.peek_token() == "("
                else [parser.parse_type()]
            )

    def print(self, state: PrintState) -> str:
        return str(make_function_type([], state.op.results)).removeprefix("() ") if state.op.results else ""


class OptionalGroup(Directive):
    """A keyword and the elements after it, which are omitted if their operands or their attribute are absent."""

    def __init__(self, keyword: str, *elements: Directive | str) -> None:
        self.keyword = keyword
        self.directives = _make_directives((keyword, *elements))
        self.groups = [directive for directive in self.directives if isinstance(directive, Operands)]
        self.attribute_name = max(directive.attribute_name for directive in self.directives)

    def parse(self, state: OperationState) -> None:
        state.groups.update((group.name, []) for group in self.groups)
        for directive in self.directives if state.parser.peek_token() == self.keyword else ():
            directive.parse(state)

    def print(self, state: PrintState) -> str:
        is_present = self.attribute_name in state.op.attributes or any(
            state.groups[group.name] for group in self.groups
        )
        return _print_directives(self.directives, state).lstrip() if is_present else ""

    def verify(self, op: Operation) -> None:
        for directive in self.directives if self.attribute_name in op.attributes else ():
            directive.verify(op)


class Signature(Directive):
    """`(operand types) -> result types`, for the operands of `group`, or for all operands if it is None."""

    def __init__(self, group: str | None = None) -> None:
        self.group = group

    def parse(self, state: OperationState) -> None:
        groups = [state.groups[self.group]] if self.group else state.groups.values()
        state.result_types = state.parser.parse_signature(state.op, [value for group in groups for value in group])

    def print(self, state: PrintState) -> str:
        return str(
            make_function_type(state.groups[self.group] if self.group else state.op.operands, state.op.results)
        )


def make_function_type(operands: Sequence[Value], results: Sequence[Value]) -> FunctionType:
    return FunctionType(tuple(value.type for value in operands), tuple(value.type for value in results))


class AttributeDirective(Directive):
    """An attribute in its standard syntax."""

    def __init__(self, attribute: str, kind: type[Attribute] = Attribute) -> None:
        self.attribute_name, self.attribute_class = attribute, kind

    def parse(self, state: OperationState) -> None:
        state.op.attributes[self.attribute_name] = state.parser.parse_attribute()

    def print(self, state: PrintState) -> str:
        return str(state.op.attributes[self.attribute_name])

    def verify(self, op: Operation) -> None:
        op.require_attribute(self.attribute_name, self.attribute_class)


class IntegerDirective(Directive):
    """An integer attribute without its type."""

    def __init__(self, attribute: str, type: IntegerType | IndexType = I64) -> None:
        self.attribute_name, self.type = attribute, type

    def parse(self, state: OperationState) -> None:
        state.op.attributes[self.attribute_name] = NumberAttr(state.parser.parse_integer(), self.type)

    def get_value(self, op: Operation) -> int:
        return op.require_attribute(self.attribute_name, NumberAttr).value

    def print(self, state: PrintState) -> str:
        return str(self.get_value(state.op))

    def verify(self, op: Operation) -> None:
        type = op.require_attribute(self.attribute_name, NumberAttr).type
        verify_that(type is self.type, f"expected '{self.attribute_name}' to have type {self.type}, got {type}")


class IntegerListDirective(AttributeDirective):
    """An `array<i64>` written as a list."""

    def __init__(self, attribute: str) -> None:
        super().__init__(attribute, DenseArray)

    def parse(self, state: OperationState) -> None:
        values = state.parser.parse_delimited_list("[", state.parser.parse_integer)
        state.op.attributes[self.attribute_name] = DenseArray(I64, tuple(values))

    def get_values(self, op: Operation) -> tuple[int, ...]:
        return op.require_attribute(self.attribute_name, DenseArray).values

    def print(self, state: PrintState) -> str:
        return f"[{join_with_commas(self.get_values(state.op))}]"


class EnumKeyword(Directive):
    """One of several keywords, each of which denotes a value of the attribute. "" denotes an absent attribute."""

    def __init__(self, attribute: str, options: Mapping[str, Attribute | None]) -> None:
        self.attribute_name, self.options = attribute, options
        self._keywords_by_value = {value: keyword for keyword, value in options.items()}

    def parse(self, state: OperationState) -> None:
        parser = state.parser
        if value := self.options.get(parser.peek_token().strip('"')):
            state.op.attributes[self.attribute_name] = value
            parser.consume_token()
        elif "" not in self.options:
            parser.raise_expected(f"one of {join_with_commas(self.options)}")

    def get_keyword(self, op: Operation) -> str:
        return self._keywords_by_value[op.attributes.get(self.attribute_name)]

    def print(self, state: PrintState) -> str:
        return self.get_keyword(state.op)

    def verify(self, op: Operation) -> None:
        value = op.attributes.get(self.attribute_name)
        if value not in self._keywords_by_value:
            keywords = join_with_commas(filter(None, self.options))
            verify_that(
                False, f"expected '{self.attribute_name}' to encode one of [{keywords}], got {value or 'no value'}"
            )


class UnitKeyword(EnumKeyword):
    """An optional keyword that denotes a unit attribute."""

    def __init__(self, keyword: str, attribute: str | None = None) -> None:
        super().__init__(attribute or keyword, {keyword: UNIT, "": None})
        self._keywords_by_value |= {NumberAttr(0, I1): "", NumberAttr(-1, I1): keyword}  # as a property


def make_enum_options(keywords: Sequence[str], type: IntegerType) -> dict[str, Attribute | None]:
    """Return the `EnumKeyword` options of an enum that is stored as the index of its keyword."""
    return {keyword: NumberAttr(index, type) for index, keyword in enumerate(keywords)}


class FlagSet(Directive):
    """An optional `keyword<flag, ...>`. `flags_by_keyword` maps each flag keyword to the flags that it sets."""

    def __init__(
        self, keyword: str, attribute: str, name: str, flags_by_keyword: Mapping[str, Sequence[str]]
    ) -> None:
        self.keyword, self.attribute_name, self.name, self.flags_by_keyword = (
            keyword,
            attribute,
            name,
            flags_by_keyword,
        )

    def parse(self, state: OperationState) -> None:
        if state.parser.accept_token(self.keyword):
            state.op.attributes[self.attribute_name] = state.parser.parse_angle_bracketed(self.name)

    def _get_keywords(self, op: Operation) -> list[str]:
        if self.attribute_name not in op.attributes:
            return []
        return (op.require_attribute(self.attribute_name, OpaqueAttr).body or "").split(", ")

    def get_flags(self, op: Operation) -> frozenset[str]:
        return frozenset(flag for keyword in self._get_keywords(op) for flag in self.flags_by_keyword[keyword])

    def print(self, state: PrintState) -> str:
        return (
            f"{self.keyword}<{join_with_commas(self._get_keywords(state.op))}>" if self.get_flags(state.op) else ""
        )

    def verify(self, op: Operation) -> None:
        for keyword in self._get_keywords(op):
            if keyword not in self.flags_by_keyword:
                verify_that(
                    False,
                    f"expected {self.keyword} flags among "
                    f"[{join_with_commas(self.flags_by_keyword)}], got '{keyword}'",
                )


class _AttributeDictionary(Directive):
    def parse(self, state: OperationState) -> None:
        state.op.attributes |= state.parser.parse_optional_dictionary()

    def print(self, state: PrintState) -> str:
        return format_dictionary(state.discardable_attributes)


class _RegionDirective(Directive):
    region_count = 1

    def parse(self, state: OperationState) -> None:
        state.op.regions.append(state.parser.parse_region())

    def print(self, state: PrintState) -> str:
        return state.print_region(state.op.regions[0])


class _ParseOnlyAttributes(_AttributeDictionary):
    def print(self, state: PrintState) -> str:
        return ""


ATTRIBUTES = _AttributeDictionary()
PARSE_ONLY_ATTRIBUTES = _ParseOnlyAttributes()  # an alternative position, which is never printed
BODY = _RegionDirective()
RESULTS = _ResultTypeList()


def _make_directives(elements: Sequence[Directive | str]) -> list[Directive]:
    return [LiteralToken(element) if isinstance(element, str) else element for element in elements]


def _print_directives(directives: Sequence[Directive], state: PrintState) -> str:
    """Return the text of `directives`, spaced as MLIR prints it."""
    text = ""
    for element in filter(None, (directive.print(state) for directive in directives)):
        is_unspaced = element[0] in "([" and re.search(
            r"(^|%\S+[^,]|\b(low|high|dim|ins|outs)|_value)$", text[-40:]
        )
        text += element if element in (",", ")") or text.endswith("(") or is_unspaced else f" {element}"
    return text


def format_dictionary(entries: Mapping[str, Attribute]) -> str:
    """Return `entries` as a dictionary attribute, or "" if there are none."""
    return str(DictionaryAttr(tuple(sorted(entries.items())))) if entries else ""


class AssemblyFormat:
    """The custom syntax and the operand groups of an op.

    `results` computes the result types if the syntax does not state them all. `order` lists the operand groups if
    the op stores them in another order than its syntax. `segments` specifies whether the op has
    `operandSegmentSizes`. By default it does if more than one group is variadic.
    """

    def __init__(
        self,
        *elements: Directive | str,
        results: Callable[[OperationState], Sequence[Type]] | None = None,
        order: Sequence[str] = (),
        segments: bool | None = None,
    ) -> None:
        self.directives = _make_directives(elements)
        flattened = [
            inner
            for outer in self.directives
            for inner in (outer.directives if isinstance(outer, OptionalGroup) else [outer])
        ]
        self.groups = [directive for directive in flattened if isinstance(directive, Operands)]
        self.groups.sort(key=lambda group: order.index(group.name) if order else 0)
        self.printed_attributes = {directive.attribute_name for directive in self.directives} | {SEGMENT_SIZES}
        self.inherent_attributes = set(self.printed_attributes)
        self._infer_result_types = results
        variadic_count = sum(not isinstance(group, Operand) for group in self.groups)
        self.has_segments = variadic_count > 1 if segments is None else segments
        self._region_count = sum(directive.region_count for directive in self.directives)

    def parse(self, parser: Parser, op: Operation) -> Sequence[Type]:
        """Parse the text after the op's name into `op`, and return its result types."""
        state = OperationState(parser, op)
        for directive in self.directives:
            directive.parse(state)
        groups = [state.groups[group.name] for group in self.groups]
        op.operands = [value for group in groups for value in group]
        if self.has_segments:
            op.attributes[SEGMENT_SIZES] = DenseArray(I32, tuple(map(len, groups)))
        if state.result_types is not None:
            return state.result_types
        if self._infer_result_types:
            return self._infer_result_types(state)
        return [state.types[RESULT]] if RESULT in state.types else []

    def can_print(self, op: Operation) -> bool:
        return op.properties <= self.inherent_attributes and all(
            directive.can_print(op) for directive in self.directives
        )

    def print(self, state: PrintState) -> str:
        for directive in self.directives:
            if entries := directive.get_dictionary_entries(state.op):
                state = state._replace(discardable_attributes={**state.discardable_attributes, **entries})
        return _print_directives(self.directives, state)

    def get_integer_type(self, attribute: str) -> IntegerType | IndexType:
        """Return the type of the integer `attribute`: that of its `IntegerDirective`, or else i64."""
        directives = (directive for directive in self.directives if isinstance(directive, IntegerDirective))
        return next((directive.type for directive in directives if directive.attribute_name == attribute), I64)

    def split_operands(self, op: Operation) -> dict[str, list[Value]]:
        """Return the operands of `op` by group name."""
        if self.has_segments:
            sizes: Sequence[int] = op.require_attribute(SEGMENT_SIZES, DenseArray).values
        else:
            variadic_size = len(op.operands) - len(self.groups) + 1
            sizes = [1 if isinstance(group, Operand) else variadic_size for group in self.groups]
        are_sizes_valid = (
            len(sizes) == len(self.groups) and sum(sizes) == len(op.operands) and min(sizes, default=0) >= 0
        )
        if not are_sizes_valid:
            names = join_with_commas(group.name for group in self.groups)
            segments = f" in segments {list(sizes)}" if self.has_segments else ""
            verify_that(False, f"expected the operand groups [{names}], got {len(op.operands)} operands{segments}")
        operands = iter(op.operands)
        return {
            group.name: [next(operands) for _ in range(size)]
            for group, size in zip(self.groups, sizes, strict=True)
        }

    def verify(self, op: Operation) -> None:
        """Verify the invariants that the custom form guarantees and the generic form does not."""
        verify_that(
            len(op.regions) == self._region_count and not op.successors,
            f"expected {self._region_count} regions and 0 "
            f"successors, got {len(op.regions)} and {len(op.successors)}",
        )
        for directive in self.directives:
            directive.verify(op)
        for group, values in zip(self.groups, self.split_operands(op).values(), strict=True):
            group.constraint.verify_values(values, group.name)
            if isinstance(group, MixedIndexList):
                dynamic_count = group.get_static_values(op).count(DYNAMIC)
                verify_that(
                    dynamic_count == len(values),
                    f"expected {dynamic_count} operands for the dynamic {group.name}, got {len(values)}",
                )
            elif isinstance(group, Operand):
                verify_that(len(values) == 1, f"expected 1 {group.name} operand, got {len(values)}")
