"""Programs that match the source patterns of the rule library."""

import random
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from foldcheck.checks.context import Context
from foldcheck.checks.results import Verdict
from foldcheck.checks.rules import concrete_instance
from foldcheck.checks.rules.case_enumeration import RuleCase
from foldcheck.checks.rules.frontend.rule_files import LIBRARY_DIRECTORY, PROPAGATION_DIRECTORY, RuleFile
from foldcheck.checks.rules.model_sampling import ModelSampler
from foldcheck.checks.rules.prove import instantiate_rule, prove_rule
from foldcheck.checks.rules.rule import NoSuchInstanceError, Rule
from foldcheck.syntax.ir.attributes import I32, FloatType

_MAX_RANK = 3
_MAX_ATTEMPT_COUNT = 6


@cache
def load_rules() -> list[Rule]:
    """Return the rules that model a pattern or a fold of MLIR."""
    files = (
        RuleFile(path)
        for path in sorted(LIBRARY_DIRECTORY.rglob("*.fold"))
        if PROPAGATION_DIRECTORY not in path.parents
    )
    compiled = (entry.compile() for file in files if not file.has_declarations for entry in file.list_entries([]))
    return [rule for rule in compiled if rule.is_faithful]


def list_canonicalization_patterns() -> set[str]:
    """Return the C++ patterns of `--canonicalize` that the library models."""
    return {
        rule.pattern
        for rule in load_rules()
        if rule.pattern and not rule.flags and re.fullmatch(r"[A-Z]\w*", rule.pattern)
    }


def list_weighted_rules(pattern: str | None) -> list[Rule]:
    """Return the rules of `pattern` if it has any, else all rules with each refuted one three times."""
    pattern_rules = [rule for rule in load_rules() if pattern and rule.pattern == pattern.partition("<")[0]]
    return pattern_rules or [
        rule for rule in load_rules() for _ in range(3 if rule.expected_verdict is Verdict.REFUTED else 1)
    ]


def list_counterexamples(rules: Sequence[Rule], rule_slice: slice, context: Context) -> list[str]:
    """Return the counterexamples of `rule_slice` of the refuted `rules`. Random instances rarely hit them."""
    refuted_rules = [rule for rule in dict.fromkeys(rules) if rule.expected_verdict is Verdict.REFUTED]
    return [
        _rename_function(text, rule)
        for rule in refuted_rules[rule_slice]
        if (text := prove_rule(rule, context).before)
    ]


def _rename_function(text: str, rule: Rule) -> str:
    return text.replace(f"@{rule.name}(", "@f(", 1)


@cache
def _list_cases(rule: Rule) -> list[RuleCase]:
    return [
        case
        for case in rule.enumerator.enumerate_cases(_MAX_RANK)
        if max(case.ranks.values(), default=0) <= _MAX_RANK + 1
    ]


def generate_instance(rng: random.Random, rules: Sequence[Rule], context: Context) -> str | None:
    """Return a random instance of the source pattern of one of `rules`, or None if sampling fails."""
    rule = rng.choice(rules)
    for _ in range(_MAX_ATTEMPT_COUNT if _list_cases(rule) else 0):
        with (
            suppress(NoSuchInstanceError),
            instantiate_rule(rule, rng.choice(_list_cases(rule)), context) as instance,
        ):
            sampler = ModelSampler(
                instance, [instance.premise, *(trigger(instance.bindings) for trigger in rule.triggers)]
            )
            if (model := sampler.sample_model(rng)) is not None:
                text = concrete_instance.format_instance(
                    instance, model, rng.sample([I32, FloatType("f32")], 2)
                ).before
                return _rename_function(text, rule)
    return None
