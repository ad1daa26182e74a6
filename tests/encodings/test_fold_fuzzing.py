"""Mutated `.fold` files are accepted, or rejected with a line and a column."""

import random
import re

import pytest

import foldcheck
from foldcheck.checks.context import Context
from foldcheck.checks.rules.frontend.rule_files import LIBRARY_DIRECTORY, RuleFile
from foldcheck.checks.rules.prove import instantiate_rule
from foldcheck.checks.rules.rule import NoSuchInstanceError
from foldcheck.checks.rules.symbolic_instance import InstanceExecution
from foldcheck.semantics.smt.terms import FALSE
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.syntax.ir.errors import InputError

TOKEN = re.compile(r"\.\.\.|=>|[=!<>]=|->|[%$#]?[\w.]*\w|\s+|.")
UNUSUAL_TOKENS = [
    '"',
    "\\",
    "\0",
    "é",
    "٣",
    "-",
    "?",
    "_",
    "1.5",
    "1e9",
    "9" * 30,
    "[]",
    "()",
    "{}",
    "<>",
    "//",
    "\n",
]


def read_without_comments(path):
    return re.sub(r"//.*", "", path.read_text())


def generate_mutants(texts, seed, count):
    """Yield `count` mutants. Each has one or two tokens deleted, duplicated, replaced or inserted."""
    rng, token_lists = random.Random(seed), [TOKEN.findall(text) for text in texts]
    for _ in range(count):
        tokens = list(rng.choice(token_lists))
        for _ in range(rng.choice((1, 1, 2))):
            index = rng.choice([candidate for candidate, token in enumerate(tokens) if not token.isspace()])
            other = rng.choice(rng.choice((tokens, tokens, rng.choice(token_lists), UNUSUAL_TOKENS)))
            similar = rng.choice([token for token in tokens if token[0] == tokens[index][0]])
            tokens[index : index + 1] = rng.choice(
                ([], [tokens[index]] * 2, [other], [similar], [tokens[index], other])
            )
        yield "".join(tokens)


def check_file(path):
    """Load the file, and run each rule in its smallest case."""
    rules = RuleFile(path)
    context = Context(foldcheck.Settings(load=[path]))
    for entry in rules.list_entries([]):
        compiled_rule = entry.compile()
        for case in compiled_rule.enumerator.enumerate_cases(1)[:1]:
            try:
                with instantiate_rule(compiled_rule, case, context) as instance:
                    if instance.is_valid is not FALSE:
                        InstanceExecution(instance)
            except NoSuchInstanceError, UnsupportedError:
                pass


def collect_library_rules():
    files = [path for path in sorted(LIBRARY_DIRECTORY.rglob("*.fold")) if path.parent.name != "propagation"]
    texts = (re.sub(r"//.*", "", span.text).strip() for path in files for span in RuleFile(path).source.rules)
    return [text for text in texts if "reshape" not in text]


def collect_declarations():
    files = sorted((LIBRARY_DIRECTORY.parent / "encodings").glob("*.fold")) + sorted(
        LIBRARY_DIRECTORY.parent.glob("examples/**/*.fold")
    )
    parts = (re.split(r"\n(?=(?:encoding|op|attribute) )", read_without_comments(path)) for path in files)
    return [text for texts in parts for text in texts if text.strip()]


@pytest.mark.parametrize("texts", [collect_library_rules, collect_declarations])
def test_mutant_is_accepted_or_rejected_with_location(tmp_path, texts):
    path, error_lines = tmp_path / "mutant.fold", []
    for text in generate_mutants(texts(), seed=0, count=500):
        path.write_text(text)
        try:
            check_file(path)
        except InputError as error:
            assert 1 <= error.line <= text.count("\n") + 1 and error.column >= 1, f"{error.message} in\n{text}"
            error_lines.append(error.line)
    assert 250 < len(error_lines) < 500


def make_rule(source_pattern="%y = tensor.dim %x, 0", clauses=""):
    return f"rule r {{\n{source_pattern}\n}} => {{\n%y = %y\n}}\n{clauses}\n"


def make_rule_with_encoding(encoding):
    return make_rule(f"%y = tensor.cast %x : tensor<4xf32, {encoding}> to _")


DOUBLING = "let $a0 = true\n" + "".join(f"let $a{n + 1} = $a{n} and $a{n}\n" for n in range(30))
REJECTED = {
    "parentheses": (make_rule(clauses="where " + "(" * 5000 + "true" + ")" * 5000), "nests deeper"),
    "negations": (make_rule(clauses="where " + "not " * 5000 + "true"), "nests deeper"),
    "a chain": (make_rule(clauses="where " + "true and " * 200 + "true"), "nests deeper"),
    "bodies": (make_rule("%y = tensor.generate %n {\n" * 200 + "}" * 200), "nests deeper"),
    "arrays": (make_rule_with_encoding("[" * 200 + "]" * 200), "nests deeper"),
    "types": (make_rule("%y = tensor.empty() : tensor<" + "tuple<" * 200 + "i1" + ">" * 201), "nests deeper"),
    "a declaration": ("encoding #demo.e { legal " + "not " * 5000 + "true }", "nests deeper"),
    "digits": (make_rule("%y = " + "9" * 5000), "digits"),
    "abbreviations": (make_rule(clauses=DOUBLING + "where $a30"), "abbreviations"),
    "aliases": (
        "#a0 = [1]\n" + "".join(f"#a{n + 1} = {{\n  a = #a{n}, b = #a{n}}}\n" for n in range(40)),
        "more than",
    ),
    "an escape": (make_rule(clauses='via "\\q"'), "unknown escape"),
    "an entry of an empty list": ("encoding #demo.e { legal all e in []: len(e) == 1 }", "len takes"),
}


@pytest.mark.parametrize("name", REJECTED)
def test_text_over_limit_is_rejected_with_location(tmp_path, name):
    text, expected_message = REJECTED[name]
    (tmp_path / "r.fold").write_text(text)
    (result,) = foldcheck.prove(tmp_path).results
    assert (result.verdict, result.line > 0, result.column > 0) == ("error", True, True)
    assert expected_message in result.message
