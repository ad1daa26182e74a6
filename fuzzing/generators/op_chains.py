"""The programs of a hunt: short chains of a few ops at a time, as patterns match combinations of related ops."""

import random
from collections.abc import Sequence

from foldcheck.fuzzing.dialect_filter import get_dialect, list_modeled_ops
from foldcheck.fuzzing.generators.function_builder import FunctionBuilder, GeneratorConfig
from foldcheck.fuzzing.generators.programs import create_builder, draw_common_tensor_type, produce_root_op
from foldcheck.fuzzing.generators.value_types import (
    BOOL_TYPE,
    COMPLEX_F32,
    F16,
    F32,
    I1,
    I8,
    I16,
    INDEX_TYPE,
    ValueType,
)
from foldcheck.syntax.ir.attributes import INDEX, Type


def _qualify_names(dialect: str, names: str) -> list[str]:
    return [f"{dialect}.{name}" for name in names.split()]


# Duplicates are weights. The ops of one group are drawn together.
_TENSOR_GROUPS = [
    *[[name] for name in _qualify_names("tensor", "cast extract_slice insert_slice expand_shape collapse_shape")]
    * 3,
    *[[name] for name in ("tensor.pad", *_qualify_names("linalg", "fill pack unpack generic"))] * 2,
    *([name] for name in _qualify_names("tensor", "concat generate insert reshape")),
    *([name] for name in (*_qualify_names("linalg", "transpose broadcast copy"), "scf.for", "scf.forall")),
    ["arith.constant", "tensor.from_elements"],
    ["arith.subi", "arith.subf"],
    ["arith.select", "scf.if"],
    ["tensor.bitcast", *_qualify_names("arith", "bitcast sitofp index_cast index_castui")],
]
_INTEGER_GROUPS = [
    *[_qualify_names("arith", "addi subi muli")] * 3,
    _qualify_names("arith", "andi ori xori"),
    _qualify_names("arith", "shli shrsi shrui"),
    _qualify_names("arith", "muli divsi divui remsi remui ceildivsi ceildivui floordivsi"),
    _qualify_names("arith", "minsi maxsi minui maxui"),
    _qualify_names("arith", "mulsi_extended mului_extended") + _qualify_names("math", "absi ctlz cttz ctpop"),
]
_INDEX_GROUPS = [
    *[_qualify_names("index", "add sub mul")] * 2,
    _qualify_names("index", "and or xor shl shrs shru"),
    _qualify_names("index", "divs divu rems remu ceildivs ceildivu floordivs mins maxs minu maxu"),
]
_FLOAT_GROUPS = [
    _qualify_names("arith", "addf subf mulf divf negf"),
    _qualify_names("arith", "maximumf minimumf maxnumf minnumf remf"),
    _qualify_names("math", "absf ceil floor round roundeven trunc copysign"),
    _qualify_names("math", "sqrt rsqrt exp exp2 log tanh sinh powf powf fma clampf"),
]
_COMPLEX_GROUPS = [_qualify_names("complex", "add sub mul div neg conj exp log")]
_AFFINE_GROUPS = [_qualify_names("affine", "apply apply min max linearize_index delinearize_index")]

_INTEGER_CASTS = _qualify_names("arith", "select extsi extui trunci index_cast index_castui")
_FLOAT_CASTS = _qualify_names("arith", "select extf extf truncf truncf sitofp uitofp bitcast")
# Each entry has the op groups, the fallback ops and the element types. Narrow types keep the solver fast.
_SCALAR_FAMILIES: list[tuple[list[list[str]], list[str], Sequence[Type]]] = [
    *[
        (
            _INTEGER_GROUPS,
            [*_INTEGER_CASTS * 2, *["arith.cmpi"] * 24, "arith.fptosi", "arith.fptoui"],
            (I8, I16, INDEX, I8, I1),
        )
    ]
    * 3,
    *[(_FLOAT_GROUPS, [*_FLOAT_CASTS, *["arith.cmpf"] * 12, "arith.extsi", "arith.extui"], (F32, F16))] * 2,
    (_INDEX_GROUPS, ["arith.select", "index.casts", "index.castu", *["index.cmp"] * 12], [INDEX]),
    (_COMPLEX_GROUPS, ["arith.select", *_qualify_names("complex", "create re im eq neq") * 3], [COMPLEX_F32]),
    (_AFFINE_GROUPS, [], [INDEX]),
]


def _draw_tensor_config(rng: random.Random) -> GeneratorConfig:
    op_names = [name for group in rng.choices(_TENSOR_GROUPS, k=rng.randint(2, 4)) for name in group]
    return GeneratorConfig(op_names, rng.randint(2, 5), dynamic_probability=rng.randint(0, 4) / 4)


def generate_tensor_chain(rng: random.Random) -> str:
    """Return a function of two to five `tensor`, `linalg` and `scf` ops."""
    builder = create_builder(rng, _draw_tensor_config(rng), FunctionBuilder)
    type = draw_common_tensor_type(builder)
    consumers = [("tensor.dim", INDEX_TYPE), ("tensor.extract", ValueType(type.element))]
    if builder.draw_bool(0.25):
        op_name, type = rng.choice(consumers)
        result = builder.produce_op(op_name, type)
    else:
        result = builder.produce_any_op(type)
    return builder.format_function([(result or builder.create_leaf(type), type)])


def generate_scalar_chain(rng: random.Random) -> str:
    """Return a function of one to four `arith`, `index`, `math`, `complex` or `affine` ops."""
    groups, fallback_op_names, elements = rng.choice(_SCALAR_FAMILIES)
    op_names = [name for group in rng.choices(groups, k=rng.choice((1, 1, 2))) for name in group]
    op_names = rng.sample(
        op_names, min(rng.choice((1, 2, 2, 8)), len(op_names))
    )  # most patterns match two of a kind
    op_count, fallback_probability = rng.choice((2, 2, 3, 3, 4, 1)), rng.choice((0, 0, 1, 2, 3)) / 4
    config = GeneratorConfig(op_names, op_count, fallback_op_names, fallback_probability, elements)
    builder = create_builder(rng, config, FunctionBuilder)
    type = BOOL_TYPE if fallback_op_names and builder.draw_bool(0.25) else ValueType(rng.choice(elements))
    if type.element is COMPLEX_F32:  # a part is easier to check, as the payload of its NaN is not compared
        type = ValueType(F32)
        result = builder.produce_op(rng.choice(("complex.re", "complex.im")), type)
    else:
        result = builder.produce_any_op(type)
    return builder.format_function([(result or builder.create_leaf(type), type)])


def generate_dialect_chain(rng: random.Random, dialects: Sequence[str] = ()) -> str | None:
    """Return a function that ends in an op of one of `dialects`, or of any dialect if that is empty.

    Returns None if no result type fits the op that was drawn.
    """
    dialect = rng.choice(dialects or sorted(set(map(get_dialect, list_modeled_ops()))))
    modeled_ops = list_modeled_ops([dialect])
    groups = [*_TENSOR_GROUPS, *(group for groups, _, _ in _SCALAR_FAMILIES for group in groups)]
    weighted_ops = [name for group in groups for name in group if name in modeled_ops] or modeled_ops
    root, *others = (rng.choice(rng.choice((modeled_ops, weighted_ops))) for _ in range(3))
    config = GeneratorConfig(
        [root, *others],
        rng.randint(1, 3),
        [*_draw_tensor_config(rng).op_names, *_INTEGER_CASTS[:1]],
        0.25,
        (I8, I16, F32, INDEX, I8, F32),
        dynamic_probability=rng.randint(0, 4) / 4,
    )
    builder = create_builder(rng, config, FunctionBuilder)
    result = produce_root_op(builder, root)
    return builder.format_function([result]) if result else None
