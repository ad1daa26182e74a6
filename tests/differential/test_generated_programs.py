"""Generated programs have the results of MLIR's own lowering, both in a concrete run and in symbolic terms.

ROUNDS and SEED set a longer run. With `-s` it prints its counts.
"""

import os
import random
import re
import subprocess
from collections import Counter
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import mutations
from executable_programs import FLOAT_INPUTS, ExecutableProgram, list_generators

import foldcheck
from foldcheck.checks.context import Context
from foldcheck.checks.function_check import ParsedModule
from foldcheck.checks.refinement import inputs, value_formatting
from foldcheck.checks.refinement.solver_portfolio import is_unsat_abstractly
from foldcheck.checks.settings import Settings
from foldcheck.semantics.fastmath import FastMath
from foldcheck.semantics.hazards import SELECTOR_KEY
from foldcheck.semantics.interpreter import run_function
from foldcheck.semantics.loops.recurrences import Recurrence
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.run_config import RunConfig
from foldcheck.semantics.smt.complex_numbers import split_complex
from foldcheck.semantics.smt.context import term_scope
from foldcheck.semantics.smt.floats import get_float_value
from foldcheck.semantics.smt.terms import FALSE, TERM_BUILDERS, TRUE, make_int
from foldcheck.semantics.state import State
from foldcheck.semantics.trace import ConditionKind, UnmodeledOpError, UnrollConfig
from foldcheck.semantics.uninitialized import UninitializedContents
from foldcheck.semantics.values import Index, Scalar, Tensor, UnrankedTensor
from foldcheck.semantics.verifier import find_first_verifier_error, verify_ops, verify_structure
from foldcheck.syntax.ir.attributes import ComplexType, FloatType, get_bit_width, get_element_type, wrap_to_signed
from foldcheck.syntax.ir.float_formats import FLOAT_FORMATS, ROUNDING_MODES
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain.opt_tool import GENERIC_FORM_FLAG, OptTool, find_tool
from foldcheck.toolchain.triage import replay, replay_harness

SEED, ROUNDS = os.environ.get("SEED", 0), int(os.environ.get("ROUNDS", 1))
BATCH_SIZE = 100  # programs in one invocation of the tools

LOWER_PACKS = re.sub(
    r"<(\w+\.\w+)>",
    r'!transform.op<"\1">',
    """
transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
  %p = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> <linalg.pack>
  %u = transform.structured.match ops{["linalg.unpack"]} in %root : (!transform.any_op) -> <linalg.unpack>
  transform.foreach %p : <linalg.pack> {
  ^bb0(%one: <linalg.pack>):
    transform.structured.lower_pack %one {lowerPadLikeWithInsertSlice = false} : (<linalg.pack>)
      -> (<tensor.pad>, <tensor.expand_shape>, <linalg.transpose>)
  }
  transform.foreach %u : <linalg.unpack> {
  ^bb0(%one: <linalg.unpack>):
    transform.structured.lower_unpack %one {lowerUnpadLikeWithExtractSlice = false} : (<linalg.unpack>)
      -> (<tensor.empty>, <linalg.transpose>, <tensor.collapse_shape>, <tensor.extract_slice>)
  }
  transform.yield
}""",
)
# The undefined behavior that a producer cannot rule out, as an operand may be an earlier result.
EXPECTED_UNDEFINED_BEHAVIOR = re.compile("poison|overflow|negative power")


def make_input_interpreter(program):
    def interpret_symbol(symbol, at, _=None):
        if symbol.key[0] == SELECTOR_KEY:  # as in a concrete run
            return TRUE
        argument, role, detail = symbol.key
        shape, bits = program.inputs[argument]
        if role == "size":
            return make_int(shape[detail])
        offset = Index.of(shape).linearize_position(at)
        if offset.value is None:
            return symbol(*at)
        return make_int(bits[offset.value] if offset.value in range(len(bits)) else 0)

    return interpret_symbol


def make_evaluator(program):
    """Return a function that evaluates a term on the input of `program`, by running the skeletons of its loops."""

    @cache
    def compute_final_state(loop):
        kinds = loop.skeleton.carried_signatures
        numbers = range(len(kinds))
        indices = [list(loop.get_shape(n).enumerate_positions(10_000)) for n in numbers]

        def run_iteration(counters, state, side):
            def make_reader(n):
                return lambda at: state[n].get(Index(map(evaluate, at)), Scalar.from_bits(make_int(0), kinds[n][0]))

            def compute_element(n, index):
                at = [index if m == n else Index.of([0] * len(loop.get_shape(m))) for m in numbers]
                return Scalar(
                    *map(
                        evaluate,
                        loop.instantiate_iteration(counters, [make_reader(m) for m in numbers], at)[n][side],
                    )
                )

            return [{index: compute_element(n, index) for index in indices[n]} for n in numbers]

        state = run_iteration(Index.of([0] * len(loop.extents)), [{} for _ in numbers], 0)
        for counters in loop.extents.enumerate_positions(10_000):
            state = run_iteration(counters, state, 1)
        return state

    @cache
    def evaluate(term):
        if not term.args and term.op != "symbol":
            return term
        if term.op == "choose" and (condition := evaluate(term.args[0])) in (TRUE, FALSE):
            return evaluate(term.args[1 if condition is TRUE else 2])
        term = TERM_BUILDERS[term.op](term.data, *map(evaluate, term.args))
        if recurrence := Recurrence.match_result(term):
            loop, number, index = recurrence
            zero = Scalar.from_bits(make_int(0), loop.skeleton.carried_signatures[number][0])
            element = compute_final_state(loop)[number].get(index, zero)
            return element.poison if term.sort == "Bool" else element.value
        return (
            make_input_interpreter(program)(term.data, term.args)
            if term.op == "symbol" and not term.data.abstracted_source
            else term
        )

    return evaluate


class UninterpretedLoopError(Exception):
    """The run reached a loop that proofs treat as an uninterpreted op."""


class UndefinedBehaviorError(Exception):
    pass


def reject_uninterpreted_op(call):
    raise UninterpretedLoopError


class ProgramRun:
    """foldcheck's run of a program, on its input or on symbolic arguments that are then given its values."""

    def __init__(self, program, text, is_concrete):
        self.module = ParsedModule.parse("", Chunk(text))
        self.function = self.module.functions[("f",)]
        assert not find_first_verifier_error(self.function, verify_structure, verify_ops), text
        self.state = State(
            RunConfig(
                reject_uninterpreted_op,
                Context(Settings()),
                FastMath(),
                UnrollConfig(is_concrete, 0, is_unsat_abstractly),
                UninitializedContents(),
            )
        )
        self.arguments = inputs.make_function_arguments(
            self.function, *[make_input_interpreter(program)] * is_concrete
        )
        self.results = run_function(self.state, self.function, self.arguments)
        self.evaluate = (lambda term: term) if is_concrete else make_evaluator(program)

    def require_definedness(self):
        for condition in self.state.trace.conditions:
            for position in Index(map(self.evaluate, condition.predicate.shape)).enumerate_positions(10_000) or ():
                if (
                    condition.kind is not ConditionKind.UNINTERPRETED_PRECONDITION
                    and self.evaluate(condition.predicate.instantiate_at(position)) is not TRUE
                ):
                    raise UndefinedBehaviorError(condition.name)

    def list_results(self):
        """Yield each result's element type, shape and elements."""
        for result, type in zip(self.results, self.function.type.results, strict=True):
            sizes = value_formatting.get_sizes(result) if not isinstance(result, Tensor) else result.shape
            tensor = result.elements if isinstance(result, UnrankedTensor) else result
            if isinstance(result, Scalar):
                elements = [result]
            else:
                elements = [tensor[i] for i in Index(map(self.evaluate, tensor.shape)).enumerate_positions(100_000)]
            shape = Index(map(self.evaluate, sizes)).numbers
            yield get_element_type(type), shape, [Scalar(*map(self.evaluate, element)) for element in elements]


class RunnerSample(NamedTuple):
    program: ExecutableProgram
    functions: str  # with a @main that prints the results
    ops: frozenset


def generate_sample(generate, rng):
    """Return a program that is defined on its input."""
    while True:
        program = generate(rng)
        with term_scope():
            try:
                run = ProgramRun(program, program.text, True)
                run.require_definedness()
            except UninterpretedLoopError:  # outputs with different maps that read each other's accumulators
                assert re.search(r"%\w+, %\w+ = linalg.generic", program.text), program.text
                continue
            except UndefinedBehaviorError as reason:
                assert EXPECTED_UNDEFINED_BEHAVIOR.search(str(reason)), f"{reason}\n{program}"
                continue
            ops = frozenset(op.name for op in run.function.op.walk())
            if program.lowerable_text != program.text:
                run = ProgramRun(program, program.lowerable_text, True)
            text = replay_harness.build_harness(run.function, run.module, run.arguments, run.state, None)
            return RunnerSample(program, text.partition("llvm.func @exit")[0], ops)


def has_scaling_op(sample):
    return any("scaling" in name for name in sample.ops)


def run_samples(samples, opt, runner):
    """Return the numbers that each sample prints, or None where MLIR's lowering crashes or produces invalid IR."""
    functions = [re.sub(r"@(\w+)", rf"@p{n}_\1", sample.functions) for n, sample in enumerate(samples)]
    calls = "".join(f'call @p{n}_main() : () -> ()\nvector.print str "end\\n"\n' for n in range(len(samples)))
    entry = f"func.func @main() {{\n{calls}return\n}}"
    text = f"module attributes {{transform.with_named_sequence}} {{\n{''.join(functions)}{entry}{LOWER_PACKS}}}"
    library = replay.find_runner(Path(opt))[1]
    expansion = ["--arith-expand=include-f8e8m0"] * has_scaling_op(samples[0])
    for command in (
        [opt, "--mlir-disable-threading", *expansion, *replay._PACK_LOWERING_FLAGS, *replay._LOWERING_FLAGS],
        [runner, "-O0", "--entry-point-result=void", f"--shared-libs={library}"],
    ):
        process = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        if process.returncode and len(samples) == 1:
            assert command[0] == opt, f"{process.stderr[:1000]}\n{samples[0].program}"
            return [None]
        if process.returncode:
            half = len(samples) // 2
            return run_samples(samples[:half], opt, runner) + run_samples(samples[half:], opt, runner)
        text = process.stdout
    return [list(map(int, part.split())) for part in text.split("end\n")[:-1]]


def compare_results(results, numbers):
    """Yield, for each shape and number, "equal", "near" (within bounds), "unspecified" or a mismatch."""
    numbers = iter(numbers)
    for type, shape, elements in results:
        printed_shape = tuple(next(numbers) for _ in shape)
        yield "equal" if printed_shape == shape else f"shape {printed_shape} is not {shape}"
        if printed_shape != shape:
            return
        for element in elements:
            is_complex = isinstance(type, ComplexType)
            part_type = type.element if is_complex else type
            for part in split_complex(element.value, type) if is_complex else [element.value]:
                printed = Scalar.from_bits(
                    make_int(wrap_to_signed(next(numbers), get_bit_width(part_type))), part_type
                )
                holds = Scalar(part).is_refined_by(printed)
                is_flushed = (
                    str(type) == "bf16" and 0 < abs(get_float_value(part) or 0) < 2**-126
                )  # as some CPUs do
                if element.poison is not FALSE or is_flushed:
                    yield "unspecified"
                elif holds is FALSE:
                    yield f"{value_formatting.format_scalar(printed, part_type)} is not {part}"
                else:
                    yield "equal" if holds is TRUE else "near" if part.op == "within" else "unspecified"


def test_generated_programs_match_runner_output(mlir_opt, mlir_runner):
    counts, failures, compared = Counter(), [], set()
    for round_index in range(ROUNDS):
        rng = random.Random(f"{SEED} {round_index}")
        samples = [generate_sample(generate, rng) for generate in list_generators(rng)]
        samples.sort(key=has_scaling_op)
        groups = (list(group) for _, group in groupby(samples, has_scaling_op))
        batches = (
            group[start : start + BATCH_SIZE] for group in groups for start in range(0, len(group), BATCH_SIZE)
        )
        outputs = [numbers for batch in batches for numbers in run_samples(batch, mlir_opt, mlir_runner)]
        for (program, _, ops), numbers in zip(samples, outputs, strict=True):
            counts["not lowered" if numbers is None else "programs"] += 1
            if numbers is None:
                continue
            for mode in ("concrete", "symbolic"):
                with term_scope():
                    try:
                        run = ProgramRun(program, program.text, mode == "concrete")
                    except UninterpretedLoopError, UnmodeledOpError:
                        counts[f"{mode} runs with an uninterpreted op"] += 1
                        continue
                    run.require_definedness()
                    comparison_counts = Counter(compare_results(run.list_results(), numbers))
                counts.update(
                    {f"{mode} {word}": comparison_counts.pop(word, 0) for word in ("equal", "near", "unspecified")}
                )
                failures += [
                    f"{mode}: {failure}\n{program.text}{program.inputs}" for failure in list(comparison_counts)[:1]
                ]
            compared |= ops
    print(dict(counts))
    assert not failures, "\n\n".join(failures)
    assert {name for name, op in OP_DEFINITIONS.items() if op.interpret or op.is_terminator} - compared == set()
    assert counts["not lowered"] <= counts["programs"] / 100
    assert not counts["concrete runs with an uninterpreted op"]
    assert counts["symbolic runs with an uninterpreted op"] <= counts["programs"] / 50
    assert counts["concrete unspecified"] <= counts["concrete equal"] / 5


def generate_constant_fold(rng):
    """Return a function of one op on constants. MLIR parses a decimal f80 or f128 as f64, so both are excluded."""
    formats = [name for name in FLOAT_FORMATS if FloatType(name).width <= 64]
    source, target = (FloatType(rng.choice(formats)) for _ in range(2))
    numbers = [*FLOAT_INPUTS, rng.uniform(-500, 500), 2.0 ** rng.randint(-30, 30)]
    patterns = [*(source.format.encode(number) for number in numbers), *rng.sample(range(2**62), len(numbers))]
    x, y = (rng.choice(patterns) % (1 << source.width) for _ in range(2))
    ops = [(f"{name} %x, %y : {source}", source) for name in ("addf", "subf", "mulf", "divf", "remf", "maximumf")]
    ops += [(f"fptosi %x : {source} to i8", "i8"), (f"cmpf ult, %x, %y : {source}", "i1")]
    ops += [(f"{sign}itofp %i : i16 to {source}", source) for sign in "su"]
    if source.width > target.width:
        ops += [(f"truncf %x {mode} : {source} to {target}", target) for mode in ROUNDING_MODES * 2]
    if source.width < target.width and source.format.style != "scale":  # whose NaN MLIR folds to an infinity
        ops += [(f"extf %x : {source} to {target}", target)] * 4
    op, type = rng.choice(ops)
    return f"""func.func @f() -> {type} {{
      %x = arith.constant {x:#x} : {source}
      %y = arith.constant {y:#x} : {source}
      %i = arith.constant {rng.choice([rng.randint(-9, 9), rng.randint(-30000, 30000)])} : i16
      %r = arith.{op}
      return %r : {type}
    }}\n"""


def test_float_formats_without_a_runner_match_mlir_folds(mlir_opt):
    rng = random.Random(SEED)
    texts = [generate_constant_fold(rng) for _ in range(150 * ROUNDS)]
    report = foldcheck.opt_text("// -----\n".join(texts), ["--canonicalize"], Settings(mlir_opt, jobs=1))
    print({str(verdict): count for verdict, count in report.counts.items()})
    assert [(texts[r.line // 8], r.message) for r in report.results if r.verdict in ("refuted", "error")] == []
    assert report.counts["proved"] > 0.9 * len(texts)


def find_verifier_error(text):
    program = ParsedModule.try_parse("", Chunk(text))
    if not isinstance(program, ParsedModule):
        return program
    unreadable = next((op.parse_error for op in program.module.walk() if op.parse_error), None)
    failures = (
        find_first_verifier_error(function, verify_structure, verify_ops) for function in program.functions.values()
    )
    return unreadable or next(filter(None, failures), None)


def test_verifier_agrees_with_mlir(mlir_opt):
    """Checks random mutants of each program, in custom and in generic form."""
    tool, counts, failures = OptTool(find_tool(mlir_opt), 60), Counter(), []
    mutators = [*mutations.SEMANTIC_MUTATIONS, mutations.mutate_list_length, *[mutations.replace_type] * 6]
    for round_index in range(ROUNDS):
        rng = random.Random(f"{SEED} {round_index} verifier")
        texts = [generate(rng).text for generate in list_generators(rng)]
        texts = [re.sub(r"tensor\.(?=pack|unpack)", "linalg.", text) for text in texts]
        generic = [
            outcome.text for outcome in tool.run_chunks(texts, [GENERIC_FORM_FLAG, "--mlir-print-local-scope"])
        ]
        assert all(generic), texts[generic.index("")]
        # A stale cache of maps is not a verifier error here: it is refuted with kind `attribute`.
        generic = [re.sub(r" \{linalg\.memoized_indexing_maps = \[.*?\]\}", "", text) for text in generic]
        mutants = {rng.choice(mutators)(rng, text): None for text in (texts + generic) * 2}
        for text, outcome in zip(mutants, tool.run_chunks(list(mutants), [GENERIC_FORM_FLAG]), strict=True):
            counts["crashed" if outcome.has_crashed else "rejected" if outcome.failure else "accepted"] += 1
            if not outcome.has_crashed and bool(error := find_verifier_error(text)) != bool(outcome.failure):
                failures.append(f"MLIR: {outcome.failure}; foldcheck: {error}\n{text}")
    print(dict(counts))
    assert not failures, "\n".join(failures)
    assert counts["crashed"] * 20 < counts["rejected"] and counts.total() / 5 < counts["accepted"]
