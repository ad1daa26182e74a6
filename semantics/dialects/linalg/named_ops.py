"""The named ops of `linalg`, as tables of indexing maps and bodies."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from foldcheck.semantics.dialects.linalg.loop_nest import get_loop_index
from foldcheck.semantics.dialects.linalg.region_builders import (
    BINARY_FUNCTION_OPS,
    UNARY_FUNCTION_OPS,
    BodyBuilder,
    ImplicitBody,
)
from foldcheck.semantics.dialects.linalg.structured_ops import (
    INS,
    OUTS,
    TIED_RESULTS,
    IndexingMaps,
    StructuredOpDefinition,
    get_explicit_maps,
    get_output_rank,
    get_static_shape,
    make_identity_maps,
    make_projection_map,
)
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.type_relations import CopiedElements, ElementConversion, SameRuntimeShape, TypeRelation
from foldcheck.semantics.values import Tensor
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    PARSE_ONLY_ATTRIBUTES,
    RESULTS,
    AttributeDirective,
    Directive,
    OptionalGroup,
)
from foldcheck.syntax.ir.attributes import (
    I32,
    I64,
    INDEX,
    AffineExpr,
    AffineMap,
    ArrayAttr,
    DenseElements,
    FloatType,
    NumberAttr,
    NumericType,
    OpaqueAttr,
    Type,
    join_with_commas,
)
from foldcheck.syntax.ir.errors import InputError, verify_that
from foldcheck.syntax.ir.operation import Operation, Value

# The loops in their order, then the indices of each operand. A loop that the output lacks is a reduction. In the
# first input, `h` denotes `h * stride + H * dilation` if there is a loop `H`.
_CONTRACTION_PATTERNS = {
    "dot": "k: k k -",
    "matvec": "mk: mk k m",
    "vecmat": "nk: k kn n",
    "batch_matvec": "bmk: bmk bk bm",
    "batch_vecmat": "bnk: bk bkn bn",
    "mmt4d": "mnkxyz: mkxz nkyz mnxy",
    "batch_mmt4d": "bmnkxyz: bmkxz bnkyz bmnxy",
    "quantized_matmul": "mnk: mk kn - - mn",
    "quantized_batch_matmul": "bmnk: bmk bkn - - bmn",
    "conv_1d": "wW: w W w",
    "conv_2d": "hwHW: hw HW hw",
    "conv_3d": "dhwDHW: dhw DHW dhw",
}
_MATMUL_PATTERNS = {  # which may be given other maps
    "matmul": "mnk: mk kn mn",
    "batch_matmul": "bmnk: bmk bkn bmn",
    "batch_reduce_matmul": "bmnk: bmk bkn mn",
}
_CONVOLUTION_PATTERNS = {  # a + marks those that also come as <name>_q, with zero points
    "conv_1d_nwc_wcf": "nwfWc: nwc Wcf nwf",
    "conv_1d_ncw_fcw": "nfwcW: ncw fcW nfw",
    "conv_2d_nhwc_hwcf+": "nhwfHWc: nhwc HWcf nhwf",
    "conv_2d_nhwc_fhwc+": "nhwfHWc: nhwc fHWc nhwf",
    "conv_2d_nchw_fchw+": "nfhwcHW: nchw fcHW nfhw",
    "conv_2d_ngchw_fgchw": "ngfhwcHW: ngchw fgcHW ngfhw",
    "conv_2d_ngchw_gfchw+": "ngfhwcHW: ngchw gfcHW ngfhw",
    "conv_2d_nhwgc_gfhwc+": "nhwgfHWc: nhwgc gfHWc nhwgf",
    "conv_3d_ndhwc_dhwcf+": "ndhwfDHWc: ndhwc DHWcf ndhwf",
    "conv_3d_ncdhw_fcdhw": "nfdhwcDHW: ncdhw fcDHW nfdhw",
    "depthwise_conv_1d_nwc_wc": "nwcW: nwc Wc nwc",
    "depthwise_conv_1d_ncw_cw": "nwcW: ncw cW ncw",
    "depthwise_conv_1d_nwc_wcm": "nwcmW: nwc Wcm nwcm",
    "depthwise_conv_2d_nhwc_hwc+": "nhwcHW: nhwc HWc nhwc",
    "depthwise_conv_2d_nchw_chw": "nhwcHW: nchw cHW nchw",
    "depthwise_conv_2d_nhwc_hwcm+": "nhwcmHW: nhwc HWcm nhwcm",
    "depthwise_conv_3d_ndhwc_dhwc": "ndhwDHWc: ndhwc DHWc ndhwc",
    "depthwise_conv_3d_ncdhw_cdhw": "ndhwDHWc: ncdhw cDHW ncdhw",
    "depthwise_conv_3d_ndhwc_dhwcm": "ndhwmDHWc: ndhwc DHWcm ndhwcm",
}
_POOLING_KINDS = {
    "nwc": "sum max max_unsigned min min_unsigned",
    "ncw": "sum max",
    "nhwc": "sum max max_unsigned min min_unsigned",
    "nchw": "sum max",
    "ndhwc": "sum max min",
}
_FUNCTION_NAMES = {
    "sum": "add",
    "max": "max_signed",
    "min": "min_signed",
}  # where the op's name is not the function's
_ELEMENTWISE_OPS = (*UNARY_FUNCTION_OPS, "add", "sub", "mul", "div", "div_unsigned", "max", "min", "powf", "select")

_SIGNED, _UNSIGNED = (OpaqueAttr("#linalg.type_fn", f"cast_{sign}") for sign in ("signed", "unsigned"))
_WINDOW_ATTRIBUTES = ("strides", "dilations")
_MAPS_SYNTAX = ("indexing_maps", "=", AttributeDirective("indexing_maps", ArrayAttr))


def _define_named_op(
    name: str,
    maps: Callable[[Operation], IndexingMaps],
    body: Callable[..., Value],
    inherent: Sequence[str] = (),
    prefix: Sequence[Directive | str] = (),
    relations: Sequence[TypeRelation] = (),
) -> StructuredOpDefinition:
    syntax = (*prefix, ATTRIBUTES, INS, OUTS, PARSE_ONLY_ATTRIBUTES, RESULTS, ImplicitBody(body))
    definition = StructuredOpDefinition(f"linalg.{name}", *syntax, maps=maps, relations=relations)
    definition.inherent_attributes |= set(inherent)

    @definition.verifier
    def verify(op: Operation, inputs: list[Type], outputs: list[Type]) -> None:
        verify_that(
            inputs and len(outputs) == 1,
            f"expected at least one input and one output, got {len(inputs)} and {len(outputs)}",
        )
        verify_that(
            "cast" not in inherent or op.attributes.get("cast") in (None, _SIGNED, _UNSIGNED),
            f"expected cast to be cast_signed or cast_unsigned, got {op.attributes.get('cast')}",
        )

    return definition


# Maps


def _get_window_attribute(op: Operation, name: str, count: int) -> tuple[int, ...]:
    """Return the `count` strides or dilations in the attribute `name`, which default to 1."""
    if name not in op.attributes:
        return (1,) * count
    attribute = op.require_attribute(name, DenseElements)
    verify_that(
        attribute.type.shape == (count,) and attribute.type.element is I64,
        f"expected {name} of {count} i64 elements, got {attribute.type}",
    )
    values = tuple(attribute.get_element(min(n, attribute.stored_count - 1)) for n in range(count))
    verify_that(all(values), f"expected nonzero {name}, got {list(values)}")
    return values


@cache
def _parse_map_pattern(
    pattern: str, strides: tuple[int, ...] = (), dilations: tuple[int, ...] = ()
) -> IndexingMaps:
    """Return the indexing maps that `pattern` denotes."""
    loops, _, operands = pattern.partition(": ")
    first, *others = (
        make_projection_map(len(loops), [loops.index(i) for i in word.strip("-")]) for word in operands.split()
    )

    def scale_loop(letter: str, factors: tuple[int, ...], window_dim: int) -> AffineExpr:
        loop = AffineExpr("d", loops.index(letter))
        return AffineExpr("*", 0, (loop, AffineExpr("constant", factors[window_dim]))) if factors else loop

    indices = dict(zip(operands.split()[0].strip("-"), first.results, strict=True))
    for window_dim, letter in enumerate(letter for letter in list(indices) if letter.upper() in loops):
        parts = scale_loop(letter, strides, window_dim), scale_loop(letter.upper(), dilations, window_dim)
        indices[letter] = AffineExpr("+", 0, parts)
    return [AffineMap(len(loops), 0, tuple(indices.values())), *others]


def _get_fixed_maps(pattern: str, op: Operation) -> IndexingMaps:
    return _parse_map_pattern(pattern)


def _get_window_maps(pattern: str, op: Operation) -> IndexingMaps:
    count = sum(map(str.isupper, pattern.partition(":")[0]))
    return _parse_map_pattern(pattern, *(_get_window_attribute(op, name, count) for name in _WINDOW_ATTRIBUTES))


def _get_matmul_maps(pattern: str, op: Operation) -> IndexingMaps:
    """Return the maps of a matmul. Inputs may be transposed, or broadcast along all but the contracted loop."""
    default_maps = _parse_map_pattern(pattern)
    maps = get_explicit_maps(op) if "indexing_maps" in op.attributes else default_maps
    verify_that(len(maps) == 3, f"expected 3 indexing maps, got {len(maps)}")
    verify_that(
        maps[0].dim_count == default_maps[0].dim_count,
        f"expected indexing maps of {default_maps[0].dim_count} dims, got {maps[0].dim_count}",
    )
    reduction_loop, is_batched = default_maps[0].dim_count - 1, default_maps[0].dim_count == 4
    for input_index, (map, default) in enumerate(zip(maps[:2], default_maps, strict=False)):
        loops = [get_loop_index(expression) for expression in map.results]
        verify_that(
            set(map.results) <= set(default.results),
            f"expected the map of input {input_index} to use only the results of {default}, got {map}",
        )
        if len(loops) < len(default.results):
            allowed = [
                [reduction_loop],
                *(
                    [[0, reduction_loop], [reduction_loop, 2] if input_index else [1, reduction_loop]]
                    if is_batched
                    else []
                ),
            ]
            verify_that(loops in allowed, f"expected a valid broadcast of input {input_index}, got {map}")
        else:
            verify_that(
                not is_batched or (len(loops), loops[0]) == (3, 0),
                f"expected the map of input {input_index} to have 3 results, the batch dim first, got {map}",
            )
    verify_that(
        not is_batched or maps[2] is default_maps[2], f"expected the output map {default_maps[2]}, got {maps[2]}"
    )
    return maps


def _get_contract_maps(op: Operation) -> IndexingMaps:
    maps = get_explicit_maps(op)
    verify_that(len(maps) == 3, f"expected 3 indexing maps, got {len(maps)}")
    left, right, out = ([get_loop_index(expression) for expression in map.results] for map in maps)
    are_projections = all(None not in loops and len(set(loops)) == len(loops) for loops in (left, right, out))
    verify_that(are_projections, f"expected each map to be a projected permutation, got {join_with_commas(maps)}")
    verify_that(
        set(left) ^ set(right) <= set(out),
        f"expected each loop of only one input to index the output, got {join_with_commas(maps)}",
    )
    verify_that(set(left) & set(right) - set(out), f"expected a contracted loop, got {join_with_commas(maps)}")
    return maps


def _get_rank_polymorphic_maps(op: Operation) -> IndexingMaps:
    """Return identity maps, except that an input of rank 0 is broadcast."""
    maps = zip(make_identity_maps(op), op.operands, strict=True)
    return [map if get_static_shape(value) else make_projection_map(map.dim_count, []) for map, value in maps]


def _get_elementwise_maps(op: Operation) -> IndexingMaps:
    maps = get_explicit_maps(op) if "indexing_maps" in op.attributes else make_identity_maps(op)
    for map in maps:
        verify_that(
            map.dim_count == get_output_rank(op),
            f"expected maps of {get_output_rank(op)} dims, the output rank, got {map}",
        )
    return maps


# Bodies


def _has_unsigned_cast(op: Operation) -> bool:
    return op.attributes.get("cast") is _UNSIGNED


def _build_copy(builder: BodyBuilder, element: Value, *others: Value) -> Value:
    return builder.cast_value(element, others[-1].type, _has_unsigned_cast(builder.op))


def _build_multiply_add(builder: BodyBuilder, *arguments: Value, may_be_unsigned: bool = False) -> Value:
    """Build a multiply-accumulate. `arguments` are two factors, their zero points if any, and the accumulator."""
    *inputs, accumulator = arguments
    factors = []
    for factor_operands in (inputs[0::2], inputs[1::2]):
        parts = [
            builder.cast_value(x, accumulator.type, may_be_unsigned and _has_unsigned_cast(builder.op))
            for x in factor_operands
        ]
        factors += [builder.apply_function("sub", *parts)] if len(parts) > 1 else parts
    return builder.apply_function("add", accumulator, builder.apply_function("mul", *factors))


def _run_unless_cast_is_ignored(
    run: Callable[..., list[Tensor]], context: OpContext, *operands: object
) -> list[Tensor]:
    """Call `run`. An op whose `cast` is unsigned while its body converts as signed is uninterpreted."""
    signed_casts = ("arith.extsi", "arith.sitofp", "arith.fptosi")
    if _has_unsigned_cast(context.op) and any(inner.name in signed_casts for inner in context.op.iter_children()):
        raise UnmodeledOpError
    return run(context, *operands)


def _verify_contraction(op: Operation, *_: object) -> None:
    """Verify that the body multiplies the inputs and adds the output.

    Unary ops, such as casts, may appear anywhere.
    """
    block = op.regions[0][0]
    defining_ops = {result: inner for inner in block.operations for result in inner.results}

    def skip_unary_ops(value: Value) -> Value:
        return (
            skip_unary_ops(defining_ops[value].operands[0])
            if value in defining_ops and len(defining_ops[value].operands) == 1
            else value
        )

    def get_name_and_operands(value: Value) -> tuple[str, set[Value]]:
        inner = defining_ops.get(skip_unary_ops(value))
        return (inner.name, set(map(skip_unary_ops, inner.operands))) if inner else ("", set())

    *factors, accumulator = block.arguments
    add, summands = get_name_and_operands(block.operations[-1].operands[0])
    multiply, multiplied = get_name_and_operands(next(iter(summands - {accumulator}), accumulator))
    is_multiply_add = (add, multiply) in zip(BINARY_FUNCTION_OPS["add"], BINARY_FUNCTION_OPS["mul"], strict=True)
    verify_that(
        is_multiply_add and accumulator in summands and multiplied == set(factors),
        f"expected a multiply-accumulate of the block arguments, got {add or 'no op'} of {multiply or 'no op'}",
    )


def _build_pooling(function: str, builder: BodyBuilder, element: Value, *others: Value) -> Value:
    accumulator = others[-1]
    return builder.apply_function(
        function, accumulator, builder.cast_value(element, accumulator.type, function.endswith("unsigned"))
    )


def _build_function(function: str, builder: BodyBuilder, *arguments: Value) -> Value:
    return builder.apply_function(function, *arguments[:-1])


def _build_elementwise_kind(builder: BodyBuilder, *arguments: Value) -> Value:
    kind = builder.op.attributes["kind"]
    if not isinstance(kind, OpaqueAttr) or kind.name != "#linalg.elementwise_kind":
        raise InputError(f"{kind} is not an elementwise kind", builder.op.line)
    return _build_function(kind.body or "", builder, *arguments)


def _build_random_fill(builder: BodyBuilder, *arguments: Value) -> Value:
    """Build two rounds of a linear congruential generator on the seed and the position, scaled to a range."""
    if len(arguments) != 4:
        raise InputError(
            f"expected a minimum, a maximum, a seed and an output, got {len(arguments)} operands", builder.op.line
        )
    (minimum, maximum, state, out), f64 = arguments, FloatType("f64")

    def build_constant(value: int, type: NumericType, target: Type) -> Value:
        return builder.cast_value(
            builder.add_op("arith.constant", type, attributes={"value": NumberAttr(value, type)}), target
        )

    def build_index(dim: int) -> Value:
        return builder.cast_value(
            builder.add_op("linalg.index", INDEX, attributes={"dim": NumberAttr(dim, I64)}), I32
        )

    shift, column, row = build_constant(2147483647, I64, f64), build_index(1), build_index(0)
    for coordinate in (row, column):
        state = builder.apply_function(
            "mul", builder.apply_function("add", coordinate, state), build_constant(1103515245, I64, I32)
        )
        state = builder.apply_function("add", state, build_constant(12345, I64, I32))
    shifted = builder.apply_function("add", shift, builder.cast_value(state, f64))
    scale = builder.apply_function(
        "mul",
        builder.apply_function("sub", maximum, minimum),
        build_constant(f64.format.encode(2.3283064e-10), f64, f64),
    )
    return builder.cast_value(
        builder.apply_function("add", builder.apply_function("mul", shifted, scale), minimum), out.type
    )


def _define_named_ops() -> None:
    _define_named_op("fill_rng_2d", partial(_get_fixed_maps, "mn: - - - mn"), _build_random_fill)
    copy_relations = [
        SameRuntimeShape("inputs", "outputs"),
        TIED_RESULTS,
        ElementConversion("inputs", "outputs"),
        CopiedElements("inputs"),
    ]
    _define_named_op("copy", _get_rank_polymorphic_maps, _build_copy, ["cast"], relations=copy_relations)
    prefix = ("kind", "=", AttributeDirective("kind"), OptionalGroup(*_MAPS_SYNTAX))
    definition = _define_named_op("elementwise", _get_elementwise_maps, _build_elementwise_kind, prefix=prefix)
    definition.get_parallel_loops = lambda op: range(get_output_rank(op))
    for name in _ELEMENTWISE_OPS:
        _define_named_op(
            name, _get_rank_polymorphic_maps, partial(_build_function, _FUNCTION_NAMES.get(name, name))
        )
    for name, pattern in _CONTRACTION_PATTERNS.items():
        definition = _define_named_op(name, partial(_get_fixed_maps, pattern), _build_multiply_add)
        if not name.startswith(("quantized", "conv")):
            definition.verifier(_verify_contraction)
    build_casting_body = partial(_build_multiply_add, may_be_unsigned=True)
    _define_named_op("contract", _get_contract_maps, build_casting_body, ["cast"], _MAPS_SYNTAX).verifier(
        _verify_contraction
    )
    for name, pattern in _MATMUL_PATTERNS.items():
        body = (
            _build_multiply_add if name == "batch_reduce_matmul" else build_casting_body
        )  # MLIR 22 ignores its cast
        definition = _define_named_op(
            name, partial(_get_matmul_maps, pattern), body, ["cast"], [OptionalGroup(*_MAPS_SYNTAX)]
        )
        definition.verifier(_verify_contraction)
        if name == "matmul":  # its iterator types are fixed, and its output map is not
            definition.get_parallel_loops = lambda _: (0, 1)
        elif name == "batch_reduce_matmul":
            definition.semantics(partial(_run_unless_cast_is_ignored, definition.interpret_loop_nest))
    for name, pattern in _CONVOLUTION_PATTERNS.items():
        _define_named_op(
            name.rstrip("+"), partial(_get_window_maps, pattern), _build_multiply_add, _WINDOW_ATTRIBUTES
        )
        if name.endswith("+"):
            quantized = " - - ".join(pattern.rsplit(" ", 1))
            _define_named_op(
                f"{name[:-1]}_q", partial(_get_window_maps, quantized), _build_multiply_add, _WINDOW_ATTRIBUTES
            )
    for layout, kinds in _POOLING_KINDS.items():
        window = layout.replace("n", "").replace("c", "").upper()
        maps = partial(_get_window_maps, f"{layout}{window}: {layout} {window} {layout}")
        for kind in kinds.split():
            _define_named_op(
                f"pooling_{layout}_{kind}",
                maps,
                partial(_build_pooling, _FUNCTION_NAMES.get(kind, kind)),
                _WINDOW_ATTRIBUTES,
            )


_define_named_ops()
