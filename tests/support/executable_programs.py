"""Generated programs that MLIR can lower and run, each with an input."""

import math
import re
from functools import partial
from typing import NamedTuple

from substitute_lowerings import lower_unsupported_ops

from foldcheck.fuzzing.dialect_filter import list_modeled_ops
from foldcheck.fuzzing.generators.function_builder import FunctionBuilder, GeneratorConfig
from foldcheck.fuzzing.generators.programs import create_builder, produce_root_op
from foldcheck.fuzzing.generators.value_types import BF16, ELEMENT_TYPES, F16, F32, I1, I32, I64, ValueType
from foldcheck.syntax.ir.attributes import (
    INDEX,
    ComplexType,
    FloatType,
    VectorType,
    get_element_type,
    wrap_to_signed,
)

FLOAT_INPUTS = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.5, 1e-40, 3e38, math.inf, -math.inf, math.nan]
SIZES = [0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4]
# The semantics only bound the results of these ops, so no other op may use them.
INEXACT_OP = re.compile(
    r"(math|linalg|complex)\.(a?(sin|cos|tan)h?|sincos|atan2|exp(2|m1)?|log(2|10|1p)?|cbrt|erfc?|rsqrt|powf|fpowi)$"
    r"|complex\.(abs|angle|sqrt|sign|div|powi?)$"
)
# The lowering that the scaling ops need miscompiles maximumf. linalg.elementwise may be inexact.
UNCHAINED_OP = re.compile(rf"{INEXACT_OP.pattern}|.*scaling|ub\.poison|tensor\.empty|linalg\.elementwise")
DATA_MOVEMENT_OPS = [
    f"tensor.{name}" for name in ["pad", "concat", "cast", "reshape", "collapse_shape", "expand_shape"]
]
DATA_MOVEMENT_OPS += ["tensor.extract_slice", "tensor.insert_slice", "linalg.transpose", "linalg.reduce"]
# The root op of each loop program, and the rank of its result, or None for a scalar. Duplicates are weights.
LOOP_ROOTS = [("linalg.index", rank) for rank in (0, 1, 1, 1, 1, 2, 2)]
LOOP_ROOTS += [
    *(("scf.for", rank) for rank in (1, 1, 1, 0, 0, None, None)),
    ("scf.forall", 1),
    ("vector.transfer_write", 2),
]


class ExecutableProgram(NamedTuple):
    """`inputs` has the shape and the element bits of each argument."""

    text: str
    inputs: list

    @property
    def lowerable_text(self):
        """`text` with substitutes for the ops that MLIR cannot lower."""
        return lower_unsupported_ops(self.text)


def encode_number(number, element):
    """Return the bits of `number`, which is a pair for a complex `element`."""
    if isinstance(element, ComplexType):
        real, imaginary = (encode_number(part, element.element) for part in number)
        return real % (1 << element.element.width) + (imaginary << element.element.width)
    return wrap_to_signed(
        element.format.encode(number) if isinstance(element, FloatType) else number, element.width
    )


def draw_number(rng, element):
    """Return an edge value, a small value or an arbitrary one."""
    if isinstance(element, ComplexType):
        return draw_number(rng, element.element), draw_number(rng, element.element)
    if isinstance(element, FloatType):
        return rng.choice(FLOAT_INPUTS) if rng.random() < 0.3 else rng.uniform(-4, 4)
    int_min = 1 << element.width - 1
    return rng.choice([int_min, int_min - 1, rng.getrandbits(element.width), *rng.sample(range(-9, 10), 5)])


def find_operand_domain(rng, op_name, index, type):
    """Return a function that draws an element for operand `index` of `op_name`, or None if any value will do."""
    if INEXACT_OP.match(op_name):
        if isinstance(type.element, ComplexType):
            return lambda: [rng.choice([-1, 1]) * rng.uniform(0.2, 2) for _ in range(2)]
        if not type.is_float:
            return lambda: rng.randint(-3, 4)
        special_values = [0.0, -0.0, 1.0, math.inf, -math.inf, math.nan] * op_name.startswith("math.")
        return lambda: rng.choice(special_values) if special_values and rng.random() < 0.2 else rng.uniform(-1, 3)
    if (op_name, index) == ("index.ceildivs", 0):  # MLIR 22's lowering overflows at both ends of the range
        return lambda: rng.randint(-99, 99)
    if index != 1:
        return None
    if "scaling" in op_name:
        return lambda: 2.0 ** rng.randint(-9, 9)
    if ".sh" in op_name:
        return lambda: rng.randint(0, type.element.width)
    if re.search("div|rem|pow", op_name) and not type.is_float:
        # The remainder of INT_MIN by -1 is defined, but its lowering traps.
        return lambda: rng.choice([-3, -2, 1, 2, 7] + [-1] * ("rems" not in op_name))
    if ".cmp" in op_name and not all(type.is_static):
        # MLIR 22 folds the comparison of a dynamic tensor with itself to an invalid constant.
        return lambda: draw_number(rng, type.element)
    return None


class ExecutableBuilder(FunctionBuilder):
    """Draws an input for each argument, and returns the intermediate results too."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.inputs, self.results = [], []

    def add_argument(self, type, values=None):
        if values is None:
            values = [draw_number(self.rng, type.element) for _ in range(math.prod(type.sizes))]
        self.inputs.append((type.sizes, [encode_number(value, type.element) for value in values]))
        return super().add_argument(type)

    def emit_results(self, text, types):
        names = super().emit_results(text, types)
        if not re.match(r"tensor\.(empty|dim)|arith\.constant \d+ : index", text):
            self.results += zip(names, types, strict=True)
        return names

    def produce_op(self, op_name, type):
        if op_name == "tensor.concat" and (0, True) in type.dims:  # MLIR 22 bufferizes it to an invalid subview
            return None
        return super().produce_op(op_name, type)

    def create_leaf(self, type):
        return self.add_argument(type)

    def get_init(self, type):
        return self.get_value(type)

    def get_chained_index(self, number):
        return self.get_index(number)

    def get_operands(self, op_name, types):
        def get_operand(index, type):
            if draw := find_operand_domain(self.rng, op_name, index, type):
                return self.add_argument(type, [draw() for _ in range(math.prod(type.sizes))])
            return (
                self.reuse_choice(type, lambda: self.get_value(type))
                if self.draw_bool(0.3)
                else self.get_value(type)
            )

        return [get_operand(index, type) for index, type in enumerate(types)]

    def can_emit(self, op):
        """Return whether MLIR 22, or `lower_unsupported_ops`, lowers `op` with these types and attributes."""
        types = [value.type for value in (*op.operands, *op.results)]
        elements = list(map(get_element_type, types))
        if "roundingmode" in op.attributes or any(isinstance(type, VectorType) for type in types):
            return False
        if re.search("extf|truncf", op.name) and op.attributes:  # their lowering keeps the `arith` attribute
            return False
        if "scaling" in op.name:
            return types in ([F16, F32, F32], [F32, F32, F16])
        if op.name == "complex.bitcast":
            return types == [I64, ComplexType(F32)]
        if re.search(r"_extended|clampf|math\.is|poison", op.name) and types != elements:
            return False
        if re.search(r"[.f]powi", op.name) and elements[1] is not I32:
            return False
        if re.search(r"math\.|complex\.|remf|itofp|fpto", op.name) and {F16, BF16} & set(elements):
            return False
        if re.search(r"math\.|_extended", op.name) and INDEX in elements:
            return False
        return not (re.search("div|rem|pow|fpto", op.name) and I1 in elements)

    def build_program(self, *results):
        """Return the program, which returns `results` and the result of each op."""
        return ExecutableProgram(
            self.format_function(list(dict([*self.results, *results]).items())) + "\n", self.inputs
        )


def generate_chain(root, op_names, rng):
    """Return a program that ends in the op `root`, whose operands come from `op_names`."""
    config = GeneratorConfig(op_names, len(op_names), elements=ELEMENT_TYPES, sizes=SIZES)
    builder = create_builder(rng, config, ExecutableBuilder)
    result = produce_root_op(builder, root)
    assert result, f"no result type fits {root}"
    return builder.build_program(result)


def generate_loop_program(root, rank, rng):
    """Return a program of one loop op `root` on i32 tensors of dynamic sizes. Its result has `rank`."""
    builder = create_builder(rng, GeneratorConfig(sizes=SIZES, dynamic_probability=1), ExecutableBuilder)
    sizes = [rng.randint(0, 7) if root.startswith("scf.") else rng.randint(1, 4) for _ in range(rank or 0)]
    type = ValueType(I32) if rank is None else builder.draw_tensor_type(I32, sizes)
    return builder.build_program((builder.produce_op(root, type), type))


def list_generators(rng):
    """Return one round of functions from a `random.Random` to a program: each op alone, chains, and loops."""
    op_names = list_modeled_ops()
    chains = [(name, []) for name in op_names]
    roots = [name for name in op_names if "scaling" not in name]
    producers = [name for name in op_names if not UNCHAINED_OP.match(name)]
    chains += [
        (rng.choice(DATA_MOVEMENT_OPS), rng.choices(DATA_MOVEMENT_OPS, k=rng.randint(1, 3))) for _ in range(30)
    ]
    chains += [(rng.choice(roots), rng.choices(producers, k=3) + rng.choices(DATA_MOVEMENT_OPS)) for _ in range(20)]
    loops = [partial(generate_loop_program, *root) for root in LOOP_ROOTS * 3]
    return [partial(generate_chain, *chain) for chain in chains] + loops
