"""Reports a declared encoding whose claim is unsatisfiable, as it would make every check that uses it vacuous."""

import itertools
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from foldcheck.encodings.declared_encodings import DeclaredEncoding, EncodingDeclaration
from foldcheck.encodings.expression_compiler import raise_input_error
from foldcheck.encodings.interfaces import Subject
from foldcheck.encodings.registry import Declarations
from foldcheck.semantics.smt.context import DeadlineExceededError, get_remaining_seconds, term_scope
from foldcheck.semantics.smt.integers import INDEX_MAX, INDEX_MIN
from foldcheck.semantics.smt.smtlib import SmtEncoding
from foldcheck.semantics.smt.terms import BOOL, INT, ZERO, Symbol, Term, make_and
from foldcheck.semantics.smt.z3_solver import SolverStatus, solve_assertions
from foldcheck.semantics.symbolic_values import make_symbolic_value
from foldcheck.semantics.values import Index, Tensor
from foldcheck.syntax.ir.attributes import DYNAMIC, FloatType, IntegerType, TensorType, Type

_RANK_COUNT = 9
_TIMEOUT_SECONDS = 2.0
_ELEMENT_TYPES = (IntegerType(128), FloatType("f64"))


def check_claim_satisfiable(declaration: EncodingDeclaration, declarations: Declarations) -> None:
    """Raise InputError if no tensor satisfies the claim of `declaration`.

    Only declarations whose parameters are integers, booleans and at most one list of integers are checked.
    """
    kinds = declaration.parameters.kinds
    list_count = list(kinds.values()).count("[int]")
    literals = [
        int(tree.children[0]) for tree in declaration.node.find_data("number") if tree.children[0].isdigit()
    ]
    if not set(kinds.values()) <= {"int", "bool", "[int]"} or list_count > 1 or not declaration.claims:
        return
    # A literal in the declaration may be the only rank or length that satisfies the claim.
    counts = sorted(
        {*range(_RANK_COUNT), *(n + step for n in literals for step in (0, 1) if n < 64)}, key=lambda n: n == 0
    )
    shapes = sorted(itertools.product(counts, counts if list_count else [0]), key=lambda pair: pair[0] != pair[1])
    with suppress(DeadlineExceededError), term_scope(_TIMEOUT_SECONDS):
        cases = (
            (names, *shape, element_type)
            for names in _enumerate_parameter_sets(declaration)
            for shape in shapes
            for element_type in _ELEMENT_TYPES
        )
        for present, rank, length, element in cases:
            parameters = {name: _make_symbolic_parameter(name, kinds[name], length) for name in present}
            encoding = DeclaredEncoding(declaration, parameters, declarations)
            if (
                solve_assertions(
                    [_make_encoding_condition(encoding, rank, element)],
                    SmtEncoding.ABSTRACT,
                    get_remaining_seconds(),
                )
                is not SolverStatus.UNSAT
            ):
                return
        if not any(token in ("element", "shape") for token in declaration.node.scan_values(lambda _: True)):
            with declaration.file.locate_errors():
                raise_input_error(
                    declaration.node, "this claim is unsatisfiable for all tensors and parameter values"
                )


def _enumerate_parameter_sets(declaration: EncodingDeclaration) -> Iterable[tuple[str, ...]]:
    """Return the sets of metavariables that an attribute may bind, largest first."""
    names = list(declaration.parameters.kinds)
    if len(declaration.patterns) == 1 and not declaration.patterns[0].has_optional_keys:
        return [tuple(names)]
    return (subset for size in range(len(names), -1, -1) for subset in itertools.combinations(names, size))


def _make_symbolic_parameter(name: str, kind: str, length: int) -> Any:
    if kind == "[int]":
        return [_make_symbolic_parameter(f"{name}[{n}]", "int", 0) for n in range(length)]
    return Symbol(name, BOOL)() if kind == "bool" else Symbol(name, INT, INDEX_MIN, INDEX_MAX)()


def _make_encoding_condition(encoding: DeclaredEncoding, rank: int, element: Type) -> Term:
    """Return a necessary condition for a tensor of this `rank` and `element` type to have `encoding`."""
    type = TensorType((DYNAMIC,) * rank, element)
    tensor = make_symbolic_value("tensor", type)
    assert isinstance(tensor, Tensor)
    claims = (predicate for _, predicate in encoding.claim(Subject(tensor, element)) if predicate)
    claims_at_origin = [predicate.instantiate_at(Index([ZERO] * len(predicate.shape))) for predicate in claims]
    return make_and([*(condition for _, condition in encoding.evaluate_verifier_rules(type)), *claims_at_origin])
