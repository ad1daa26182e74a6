"""A mutant of a correct rewrite is proved only if no concrete run distinguishes it from the original.

MUTANTS and SEED set a longer run. With `-s` it prints its counts.
"""

import os
import random
import re
from collections import Counter
from contextlib import suppress
from functools import cache

import mutations
import pytest
from executable_programs import LOOP_ROOTS, generate_loop_program
from rewrite_chunks import CHUNKS, extract_function, get_expected_verdict

from foldcheck.checks.context import Context
from foldcheck.checks.function_check import ParsedModule, check_function, find_counterpart
from foldcheck.checks.refinement import compositional_check, inputs
from foldcheck.checks.refinement.counterexample_validation import ConcreteEvaluation
from foldcheck.checks.refinement.vc_generator import FunctionPair
from foldcheck.checks.settings import Settings
from foldcheck.semantics.smt.context import DeadlineExceededError, term_scope
from foldcheck.semantics.smt.terms import FALSE, make_int
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.semantics.values import Index, Tensor
from foldcheck.semantics.verifier import find_first_verifier_error, verify_ops, verify_structure
from foldcheck.syntax.ir.attributes import INDEX
from foldcheck.syntax.source import Chunk, split_chunks
from foldcheck.toolchain.lit_run_lines import parse_run_lines
from foldcheck.toolchain.pipeline_runner import ChunkRewrite, PipelineJob, PipelineRunner, isolate_function

SEED, MUTANT_COUNT = os.environ.get("SEED", 0), int(os.environ.get("MUTANTS", 100))
IS_LONG = MUTANT_COUNT > 100
LOOP_FILES = ("linalg_", "reductions", "control_flow", "vector")
INPUT_COUNT, MAX_ATTEMPT_COUNT = 8, 60  # on which `before` is defined, and how many are drawn to find them


def generate_upstream_rewrites(rng, corpus, mlir_opt):
    """Yield MLIR's rewrites of its own tests. A quick run takes some chunks of the files that it canonicalizes."""
    jobs = []
    for path in sorted((corpus / "llvm").glob("*/*.mlir" if IS_LONG else "*/canonicalize.mlir")):
        text = path.read_text()
        for run in (run for run in parse_run_lines(text, path, ()) if not isinstance(run, Exception)):
            chunks = list(split_chunks(text))
            jobs += [
                PipelineJob(str(path), chunk, run.flags)
                for chunk in (chunks if IS_LONG else rng.sample(chunks, 12))
            ]
    for rewrite in PipelineRunner(Settings(mlir_opt)).run_jobs(jobs):
        for function in (
            rewrite.before.functions.values()
            if isinstance(rewrite, ChunkRewrite) and rewrite.changed_functions
            else ()
        ):
            if rewritten := rewrite.changed_functions.get(function.op):
                yield function, rewrite.before, isolate_function(rewritten, rewrite.after)


def generate_loop_rewrites(rng):
    chunks = (text for location, text in CHUNKS.items() if location.startswith(LOOP_FILES))
    pairs = [
        (extract_function(text, "before", "after"), extract_function(text, "after", "before"))
        for text in chunks
        if get_expected_verdict(text) == "proved" and not re.search(r"demo\.|memref", text)
    ]
    programs = [generate_loop_program(*root, rng) for root in LOOP_ROOTS * (3 + MUTANT_COUNT // 100)]
    for texts in pairs + [[program.text] * 2 for program in programs]:
        before, after = (ParsedModule.parse("", Chunk(text)) for text in texts)
        function = next(iter(before.functions.values()))
        yield function, before, isolate_function(find_counterpart(function, after), after)


def draw_model(rng, function):
    """Return a model with small sizes and indices, which are often equal for definedness, and some poison."""
    model, common_size = {}, rng.choice([1, 2, 2, 3, 4, 4, 5, 6, 8, 16])

    def assign_symbol(symbol, at, shape):
        if inputs.is_poison(symbol):
            if rng.random() < 0.15:
                rank = len(getattr(function.type.inputs[symbol.key[0]], "shape", ()))
                model[symbol] = {tuple(rng.randrange(2) for _ in range(rank)): 1}
            return FALSE
        if not at and (inputs.is_size(symbol) or (inputs.is_integer(symbol) and symbol.key[2] is INDEX)):
            options = [common_size] * 5 if inputs.is_size(symbol) else [common_size, 0, 1, 1, 2]
            model[symbol] = {(): min(rng.choice([*options, rng.randint(0, 7)]), symbol.upper_bound)}
        return make_int(0)

    for value in inputs.make_function_arguments(function, assign_symbol, range(len(function.type.inputs))):
        if isinstance(value, Tensor):
            value[value.shape.make_symbolic_index()]  # elements are made on demand
    return model


def has_counterexample(pair, rng):
    """Return whether a run on random inputs, chosen without the solver, shows a miscompilation."""
    indices = [
        Index.of(rng.randint(0, max_index) for _ in range(rank))
        for rank in range(1, 8)
        for max_index in (0, 1, 3, 9)
    ]
    run_count = 0
    for seed in range(1, MAX_ATTEMPT_COUNT):
        with suppress(DeadlineExceededError, UnsupportedError), term_scope(2):
            run = ConcreteEvaluation(
                pair, draw_model(rng, pair.before), inputs.Fill(rng.choice(["drawn", "spread"]), seed)
            )
            if run.has_uninterpreted_ops:
                return False
            if not run.is_defined:
                continue
            if run.find_refutation(indices):
                return True
        if (run_count := run_count + 1) == INPUT_COUNT:
            break
    return False


def draw_valid_mutant(rng, function, text):
    mutation = rng.choice(mutations.SEMANTIC_MUTATIONS)
    mutant = mutation(rng, text)
    program = ParsedModule.try_parse("", Chunk(mutant)) if mutant != text else None
    after = isinstance(program, ParsedModule) and program.is_fully_parsed and find_counterpart(function, program)
    if after and after.type is function.type and not find_first_verifier_error(after, verify_structure, verify_ops):
        return mutation.__name__, mutant, program, after
    return None


def count_incorrect_mutant_verdicts(rewrites, rng, count):
    context, verdicts, kinds, seen = Context(Settings()), Counter(), Counter(), set()

    @cache
    def is_correct(index):
        function, before, text = rewrites[index]
        result = check_function(function, before, ParsedModule.parse("", Chunk(text)), context)
        return result and result.verdict == "proved"

    while len(seen) < count:
        index = rng.randrange(len(rewrites))
        function, before, text = rewrites[index]
        if (
            not (candidate := draw_valid_mutant(rng, function, text))
            or candidate[1] in seen
            or not is_correct(index)
        ):
            continue
        kind, mutant, program, after = candidate
        seen.add(mutant)
        pair, reproducer = (
            FunctionPair(function, after, context, context.declarations),
            isolate_function(function, before) + mutant,
        )
        with term_scope():
            if not has_counterexample(pair, rng):
                continue
        result = check_function(function, before, program, context)
        assert result.verdict not in ("proved", "vacuous", "error"), f"{result.message}\n{reproducer}"
        compositional_result, _ = compositional_check.check_compositionally(pair, 1)
        assert not compositional_result or compositional_result.verdict == "refuted", reproducer
        if result.verdict != "refuted":
            print(f"{result.verdict} @{function.name}: {result.message}")
        verdicts[str(result.verdict)] += 1
        kinds[kind] += 1
    print(f"{count} valid mutants, of which {verdicts.total()} differ: {dict(verdicts)}, by {dict(kinds)}")
    return verdicts


@pytest.mark.parametrize("source", ["upstream", "loops"])
def test_incorrect_mutants_are_refuted_and_never_proved(source, request):
    rng = random.Random(f"{SEED} {source}")
    if source == "upstream":
        rewrites, count = (
            generate_upstream_rewrites(rng, *map(request.getfixturevalue, ("corpus", "mlir_opt"))),
            MUTANT_COUNT,
        )
    else:
        rewrites, count = generate_loop_rewrites(rng), MUTANT_COUNT // 3
    verdicts = count_incorrect_mutant_verdicts(list(rewrites), rng, count)
    assert verdicts.total() >= count / 4
    assert verdicts["refuted"] >= verdicts.total() * (0.95 if source == "upstream" else 0.8)
