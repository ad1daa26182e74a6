"""The bundled rules: their verdicts, their conformance with MLIR, and that their mutants are caught."""

import csv
import random
import re
from collections import defaultdict

import pytest

import foldcheck
from foldcheck.checks.context import Context
from foldcheck.checks.rules.frontend.rule_files import LIBRARY_DIRECTORY, RuleFile
from foldcheck.commands.conformance import ConformanceTester as ToolTester
from foldcheck.commands.conformance import generate_instances

LONG_TIMEOUT = foldcheck.Settings(timeout=120)


@pytest.fixture(scope="module")
def library():
    return foldcheck.prove(settings=LONG_TIMEOUT)


def load_entries(*files):
    return [entry for file in files for entry in RuleFile(file).list_entries([]) if not entry.is_question]


def test_each_rule_gets_its_verdict(library):
    assert [(result.name, result.verdict, result.message) for result in library.results if result.exit_code] == []
    assert len(library.results) > 150


def test_each_refuted_rule_has_a_pair_that_verify_refutes(library):
    refuted = [result for result in library.results if result.verdict == "refuted"]
    assert len(refuted) > 30
    for result in refuted:
        settings = LONG_TIMEOUT._replace(load=[result.file] * result.file.endswith("attributes.fold"))
        (replayed,) = foldcheck.verify_text(result.before, result.after, settings).results
        assert (result.name, replayed.verdict, replayed.kind) == (result.name, "refuted", result.kind)


def test_each_incorrect_pattern_has_a_corrected_rule(library):
    corrected = {
        entry.compile().pattern
        for entry in load_entries(*LIBRARY_DIRECTORY.rglob("*.fold"))
        if " fixes " in entry.span.text
    }
    assert {
        result.pattern for result in library.results if result.verdict == "refuted" and result.pattern
    } <= corrected


def test_each_upstream_pattern_has_a_rule_and_most_are_decided_at_every_rank(library, corpus):
    with (corpus.parent / "upstream-patterns.tsv").open() as table:
        names = {row["name"] for row in csv.DictReader(table, delimiter="\t")}
    verdicts = defaultdict(set)
    for result in library.results:
        verdicts[result.pattern].add(result.verdict)
    assert names <= verdicts.keys()
    assert sum("bounded" not in verdicts[name] for name in names) >= 0.7 * len(names)


@pytest.mark.parametrize(
    "file",
    sorted(LIBRARY_DIRECTORY.glob("*.fold")) + sorted(LIBRARY_DIRECTORY.glob("linalg/*.fold")),
    ids=lambda f: f.stem,
)
def test_faithful_rules_conform_to_mlir_22(file, mlir_opt):
    settings = LONG_TIMEOUT._replace(tool=mlir_opt, load=[file])
    tester, context = ToolTester(settings), Context(settings)
    rules = [rule for entry in load_entries(file) if (rule := entry.compile()).is_faithful]
    assert rules
    for rule in rules:
        conformance, remark = tester.check_conformance(rule, context)
        assert conformance in ("conforms", "other-version"), f"{rule.name}: {remark}"


# Mutation


def generate_guard_mutants(text):
    for guard in re.finditer(r"^where (.*)\n", text, re.MULTILINE):
        yield text.replace(guard[0], "")
        for part in re.finditer(
            r"(?<=[( ])(%\w+ [=<]=? [\w%.]+|sharpens\(.*?\)|legal\(%\w+\))(?= and |\)?$)", guard[1]
        ):
            yield text.replace(guard[1], guard[1].replace(part[0], "true", 1))


def make_result_pattern_mutator(pattern, replacement):
    def mutate(text):
        source_pattern, arrow, result_pattern = text.partition("=>")
        for match in re.finditer(pattern, result_pattern.partition("\n}")[0]):
            yield (
                source_pattern
                + arrow
                + result_pattern[: match.start()]
                + match.expand(replacement)
                + result_pattern[match.end() :]
            )

    return mutate


MUTATIONS = {
    "dropped guard": generate_guard_mutants,
    "swapped operands": make_result_pattern_mutator(r"(low)(\[.*?\]) (high)(\[.*?\])", r"\1\4 \3\2"),
    "swapped inputs": make_result_pattern_mutator(r"(%[abc]), (%b)\b", r"\2, \1"),
    "shifted offset": make_result_pattern_mutator(
        r"\[([%$](?:offsets|indices|l1 \+ %l2|low))\.\.\.\]", r"[\1 + 1...]"
    ),
}
MAX_MUTANTS_PER_KIND = 14


@pytest.mark.parametrize("kind", MUTATIONS)
def test_mutant_with_an_incorrect_instance_is_refuted(kind, tmp_path):
    """Instances are sampled independently of the prover, and checked by `verify`."""
    files = [
        LIBRARY_DIRECTORY / f"{name}.fold"
        for name in ("pad", "cast", "concat", "extract", "extract_slice", "insert_slice")
    ]
    correct_rules = [
        entry.span.text.strip() + "\n" for entry in load_entries(*files) if "expect" not in entry.span.text
    ]
    mutants = sorted({mutant for text in correct_rules for mutant in MUTATIONS[kind](text)} - set(correct_rules))
    chosen = random.Random(0).sample(mutants, min(MAX_MUTANTS_PER_KIND, len(mutants)))
    (tmp_path / "mutants.fold").write_text("\n".join(chosen))
    results = foldcheck.prove(tmp_path, LONG_TIMEOUT).results
    assert sum(result.verdict == "refuted" for result in results) >= len(chosen) / 2 > 0
    for entry, result in zip(load_entries(tmp_path / "mutants.fold"), results, strict=True):
        if result.verdict not in ("refuted", "error"):
            for before, after in generate_instances(entry.compile(), Context(LONG_TIMEOUT), 25):
                verdict = foldcheck.verify_text(before, after, LONG_TIMEOUT).results[0].verdict
                assert verdict != "refuted", (
                    f"{entry.span.text.strip()}\nis {result.verdict}, but not for\n{before}"
                )


def test_mutant_that_is_incorrect_only_from_rank_3_is_refuted(tmp_path):
    (text,) = (
        entry.span.text
        for entry in load_entries(LIBRARY_DIRECTORY / "pad.fold")
        if entry.name == "zero_padding_castable"
    )
    guard = "all(%low == 0 and %high == 0)"
    mutant = text.replace(guard, f"({guard} or any(%high == 1) and any(%high == 2) and any(%high == 3))")
    (tmp_path / "mutant.fold").write_text(f"{mutant}\n{mutant}where %x.rank < 3\n")
    anywhere, below_rank_3 = foldcheck.prove(tmp_path, LONG_TIMEOUT).results
    assert (anywhere.verdict, len(anywhere.counterexample.arguments[0].shape)) == ("refuted", 3)
    assert below_rank_3.verdict == "bounded"
