"""Checks that an opt tool implements a rule, on concrete instances of the rule."""

import random
import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, NamedTuple

from foldcheck.checks.context import Context
from foldcheck.checks.function_check import ParsedModule, format_op
from foldcheck.checks.results import Conformance, Result
from foldcheck.checks.rules import concrete_instance
from foldcheck.checks.rules.concrete_instance import InstanceTexts
from foldcheck.checks.rules.model_sampling import ModelSampler
from foldcheck.checks.rules.prove import instantiate_rule, prove_rule
from foldcheck.checks.rules.rule import NoSuchInstanceError, Rule
from foldcheck.checks.settings import Settings
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.context import term_scope
from foldcheck.semantics.smt.integers import INDEX_MAX, INDEX_MIN
from foldcheck.semantics.smt.operators import COMPARISON_OPERATORS
from foldcheck.semantics.smt.terms import INT, TRUE, Symbol, Term, make_int
from foldcheck.syntax.assembly_format import SEGMENT_SIZES
from foldcheck.syntax.ir.attributes import I32, INDEX, DenseElements, FloatType
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Function, Operation, Value
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain import action_log
from foldcheck.toolchain.opt_tool import ChunkOutput, OptTool, UnusableToolError, run_process
from foldcheck.toolchain.tool_flags import normalize_flags

DEFAULT_INSTANCE_COUNT = 12

_SAMPLE_RANK = 3
_MAX_ATTEMPT_COUNT = 200
_UNUSED_PATTERN_LABEL = "no pattern has this label"
_SINGLE_REWRITE_OPTIONS = ("max-iterations=1", "max-num-rewrites=1")


def generate_instances(rule: Rule, context: Context, count: int = DEFAULT_INSTANCE_COUNT) -> list[InstanceTexts]:
    """Return up to `count` reproducible instances of `rule`, with varied ranks, sizes, encodings and types."""
    rng = random.Random(rule.name)
    cases = rule.enumerator.enumerate_cases(_SAMPLE_RANK)
    low_rank_cases = [case for case in cases if max(case.ranks.values(), default=0) <= _SAMPLE_RANK + 1]
    instances: dict[InstanceTexts, None] = {}
    for attempt in range(_MAX_ATTEMPT_COUNT if low_rank_cases else 0):
        if len(instances) >= count or (instances and attempt > 3 * count):
            break
        with suppress(NoSuchInstanceError), instantiate_rule(rule, rng.choice(low_rank_cases), context) as instance:
            sampler = ModelSampler(
                instance, [instance.premise, *(trigger(instance.bindings) for trigger in rule.triggers)]
            )
            # Random sampling satisfies most guards. Every fourth attempt uses the solver instead.
            model = sampler.sample_model(rng) if attempt % 4 else sampler.find_simplest_model()
            if model is not None:
                instances[
                    concrete_instance.format_instance(instance, model, [rng.choice((I32, FloatType("f32")))])
                ] = None
    return list(instances)


class _InstanceKeys(NamedTuple):
    """The structural keys of one instance and of the tool's outputs for it. A key is None if the tool failed."""

    before: Hashable
    after: Hashable
    folded: Hashable
    rewritten_once: Hashable
    before_fixpoint: Hashable
    after_fixpoint: Hashable

    @property
    def is_conforming(self) -> bool:
        return (
            self.after in (self.rewritten_once, self.before_fixpoint)
            or self.before_fixpoint == self.after_fixpoint is not None
        )


class ConformanceTester:
    """Runs a rule's pattern in isolation, with the op folders, which cannot be disabled.

    A name that matches no pattern denotes a fold.
    """

    def __init__(self, settings: Settings) -> None:
        self._tool = OptTool.from_settings(settings)

    @cached_property
    def _llvm_version(self) -> int | None:
        match = re.search(
            r"LLVM version (\d+)", run_process(self._tool.path, ["--version"], "", self._tool.timeout).stdout
        )
        return int(match[1]) if match else None

    def prove_rule(self, rule: Rule, context: Context) -> Result:
        """Return the result of proving `rule`, with the tool's conformance if the rule models a pattern."""
        result = prove_rule(rule, context)
        if not rule.is_faithful:
            return result
        conformance, note = self.check_conformance(rule, context)
        return result._replace(conformance=conformance, notes=(*result.notes, f"{self._tool.path.name} {note}"))

    def check_conformance(self, rule: Rule, context: Context) -> tuple[Conformance, str]:
        """Return the tool's conformance to `rule`, and a note to follow the tool's name."""
        version = self._llvm_version
        if version and any(
            COMPARISON_OPERATORS[operator](make_int(version), make_int(bound)) is not TRUE
            for operator, bound in rule.versions
        ):
            return Conformance.OTHER_VERSION, f"is of LLVM {version}, which this rule does not model"
        if not (instances := generate_instances(rule, context)):
            return Conformance.NEVER_FIRED, "was not run, as no instance of the rule was found"
        before_texts, after_texts = zip(*instances, strict=True)
        try:
            labels = '","'.join([] if rule.flags else self._find_pattern_labels(rule, before_texts))
            fixpoint_flags = list(normalize_flags(rule.flags)) or [
                action_log.make_canonicalize_flag(labels or _UNUSED_PATTERN_LABEL)
            ]
            fixpoints = self._tool.run_pipeline([*before_texts, *after_texts], fixpoint_flags)
        except UnusableToolError as error:
            return Conformance.NEVER_FIRED, f"cannot apply the pattern: {error.message}"
        folded = (
            self._tool.run_pipeline(before_texts, [action_log.make_canonicalize_flag(_UNUSED_PATTERN_LABEL)])
            if labels
            else None
        )
        rewritten_once = (
            self._tool.run_pipeline(
                before_texts, [action_log.make_canonicalize_flag(labels, *_SINGLE_REWRITE_OPTIONS)]
            )
            if labels
            else fixpoints
        )
        fired_count = 0
        for index, texts in enumerate(instances):
            if fixpoints[index].failure and not fixpoints[index].has_crashed:
                continue  # this tool's verifier rejects the source pattern
            outputs = (
                folded[index].text if folded else texts.before,
                rewritten_once[index].text,
                fixpoints[index].text,
                fixpoints[len(before_texts) + index].text,
            )
            with term_scope():
                keys = _InstanceKeys(*map(_compute_structural_key, (*texts, *outputs)))
            if keys.is_conforming:
                fired_count += keys.before_fixpoint != keys.folded
            elif keys.folded == keys.before:  # otherwise a fold applied before the pattern
                return Conformance.DIFFERS, _format_difference(texts, rewritten_once[index])
        if not fired_count:
            return Conformance.NEVER_FIRED, f"never applied {rule.pattern} to {len(instances)} instances"
        return (
            Conformance.CONFORMS,
            f"does what the rule says on {len(instances)} instances, and changed {fired_count}",
        )

    def _find_pattern_labels(self, rule: Rule, before_texts: Sequence[str]) -> list[str]:
        """Return the full labels of the rule's pattern, among those that the tool attempts on `before_texts`."""
        _, log = self._tool.run_with_action_log(before_texts, ["--canonicalize"])
        attempted_labels = {label for label, _ in action_log.parse_attempts(log)}
        return sorted(
            label
            for label in attempted_labels
            if action_log.shorten_pattern_label(label).partition("<")[0] == rule.pattern
        )


def _parse_first_function(text: str) -> Function | None:
    program = ParsedModule.try_parse("", Chunk(text))
    function = None if isinstance(program, InputError) else next(iter(program.functions.values()), None)
    return None if function is None or function.op.parse_error else function


def _format_difference(texts: InstanceTexts, outcome: ChunkOutput) -> str:
    output = _parse_first_function(outcome.text)
    description = f"returns\n{format_op(output.op)}" if output else f"fails: {outcome.failure}"
    return f"differs from the rule. For\n{texts.before}\nthe rule says\n{texts.after}\nand the tool {description}"


def _compute_structural_key(text: str) -> Hashable:
    """Return a key that is equal for functions that return the same ops on the same types.

    Index arithmetic is normalized. Returns None if `text` has no parsable function.
    """
    function = _parse_first_function(text)
    if function is None:
        return None
    defining_ops = {result: op for op in function.op.walk() for result in op.results}
    argument_keys = {
        value: (op is function.op, index)
        for op in function.op.walk()
        for region in op.regions
        for index, value in enumerate(region[0].arguments)
    }

    @cache
    def compute_value_key(value: Value) -> Hashable:
        op = defining_ops.get(value)
        if (
            op
            and value.type is INDEX
            and (term := _make_index_term(op, [compute_value_key(operand) for operand in op.operands], value))
            is not None
        ):
            return term
        key = (*compute_op_key(op), op.results.index(value), value.type) if op else argument_keys[value]
        return Symbol(key, INT, INDEX_MIN, INDEX_MAX)() if value.type is INDEX else key

    def compute_op_key(op: Operation) -> Iterator[Hashable]:
        yield from (op.name, frozenset(_get_non_default_attributes(op)), tuple(map(compute_value_key, op.operands)))
        yield from (tuple(compute_op_key(block.operations[-1])) for region in op.regions for block in region)

    return tuple(compute_op_key(function.body[0].operations[-1]))


def _make_index_term(op: Operation, operands: list[Any], result: Value) -> Term | None:
    """Return `result` as a term over `operands`, or None if `op` is not index arithmetic."""
    definition = OP_DEFINITIONS.get(op.name)
    if definition is None or definition.make_index_terms is None:
        return None
    return definition.make_index_terms(op, operands)[op.results.index(result)]


def _get_non_default_attributes(op: Operation) -> Iterator[tuple[str, Hashable]]:
    """Yield the attributes of `op`, without the default values that the generic form prints."""
    for name, value in op.attributes.items():
        is_empty = isinstance(value, DenseElements) and 0 in value.type.shape
        if name != SEGMENT_SIZES and not str(value).endswith(("<none>", "<i64>")):
            yield name, None if is_empty else value
