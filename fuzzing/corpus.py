"""Draws the programs of a batch from the generators and the mutators."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from foldcheck.checks.context import Context
from foldcheck.checks.function_check import ParsedModule
from foldcheck.fuzzing import mutators
from foldcheck.fuzzing.dialect_filter import has_op_in_dialects
from foldcheck.fuzzing.generators import op_chains, rule_instances
from foldcheck.syntax.printer import print_ir
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain.pipeline_runner import is_script
from foldcheck.toolchain.triage.reducer import is_vacuous

_MAX_ATTEMPT_COUNT = 3  # for each program
_MUTANTS_PER_PARSE = 3  # parsing a program costs more than mutating it


class Corpus(NamedTuple):
    """The programs to mutate: the user's `tests`, and `seed_programs` of this hunt in which a pattern fired.

    `refuted_rule_slice` selects the refuted rules of the library whose counterexamples come first.
    """

    tests: Sequence[str] = ()
    seed_programs: Sequence[str] = ()
    refuted_rule_slice: slice = slice(0)


def generate_programs(
    seed: str, count: int, corpus: Corpus, pattern: str | None, context: Context, dialects: Sequence[str] = ()
) -> list[str]:
    """Return up to `count` distinct programs, which depend only on the arguments.

    If `dialects` is not empty, each program has an op of one of them.
    """
    rng, rules = random.Random(seed), rule_instances.list_weighted_rules(pattern)

    def add_mutants(text: str | None, probability: float) -> list[str]:
        return [text, *_generate_mutants(text, rng, int(rng.random() < probability), context)] if text else []

    def generate_rule_instance() -> str | None:
        texts = (rule_instances.generate_instance(rng, rules, context) for _ in range(_MAX_ATTEMPT_COUNT))
        return next(filter(None, (_make_non_vacuous(text, rng, context) for text in texts if text)), None)

    def mutate_one_of(texts: Sequence[str]) -> list[str]:
        return _generate_mutants(rng.choice(texts), rng, _MUTANTS_PER_PARSE, context)

    tests = [text for text in corpus.tests if has_op_in_dialects(text, dialects)]
    is_single_pattern = len({rule.pattern for rule in rules}) == 1
    weights: dict[Callable[[], list[str]], int] = {
        lambda: add_mutants(op_chains.generate_tensor_chain(rng), 1 / 3): 7,
        lambda: [op_chains.generate_scalar_chain(rng)]: 9,
        lambda: add_mutants(op_chains.generate_dialect_chain(rng, dialects), 1 / 3): 20 if dialects else 1,
        lambda: add_mutants(generate_rule_instance(), 1 / 2): 20 if is_single_pattern else 3,
        lambda: mutate_one_of(tests): 8 if tests else 0,
        lambda: mutate_one_of(corpus.seed_programs): (12 if pattern else 2) if corpus.seed_programs else 0,
    }
    counterexamples = rule_instances.list_counterexamples(rules, corpus.refuted_rule_slice, context)
    programs = dict.fromkeys([text for text in counterexamples if has_op_in_dialects(text, dialects)][: count // 4])
    for generate in rng.choices(list(weights), list(weights.values()), k=count * _MAX_ATTEMPT_COUNT):
        if len(programs) >= count:
            break
        programs |= dict.fromkeys(text for text in generate() if has_op_in_dialects(text, dialects))
    return list(programs)[:count]


def _make_non_vacuous(text: str, rng: random.Random, context: Context) -> str | None:
    """Return `text` if it is defined on some input, else a copy with fewer constants that is, else None."""
    program = ParsedModule.try_parse("", Chunk(text))
    if not isinstance(program, ParsedModule):
        return None
    (function,) = program.functions.values()
    if not is_vacuous(function, program, context):
        return text
    program = mutators.generalize_constants(program, function, rng)
    return None if is_vacuous(program.functions[function.path], program, context) else print_ir(program.module)


def _generate_mutants(text: str, rng: random.Random, count: int, context: Context) -> list[str]:
    """Return up to `count` mutants of the program `text`, or none if it does not parse fully."""
    program = ParsedModule.try_parse("", Chunk(text)) if count else None
    if not isinstance(program, ParsedModule) or not program.is_fully_parsed:
        return []
    functions = [function for function in program.functions.values() if not is_script(function.op)]
    mutants = (
        mutators.mutate_function(program, rng.choice(functions), rng, context)
        for _ in range(count if functions else 0)
    )
    return [print_ir(mutant.module) for mutant in mutants if mutant]
