"""Compiles a claim to pointwise predicates. Its outermost `all`s may range over any run-time length."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from foldcheck.encodings.expression_builtins import BOOL, MissingValueError, UndecidedValueError
from foldcheck.encodings.expression_compiler import (
    Binder,
    CompiledExpression,
    Environment,
    ExpressionCompiler,
    enumerate_bindings,
    get_box_value,
)
from foldcheck.semantics.smt.integers import INDEX_MAX
from foldcheck.semantics.smt.terms import FALSE, INT, TRUE, Symbol, Term, list_subterms
from foldcheck.semantics.values import Index, Tensor, make_pointwise_predicate, make_scalar_predicate

# Maps a position in the box of the variables bound so far to their values and the conjunction of the guards.
_Instantiator = Callable[[Index], tuple[Environment, Term]]
# Takes an environment with placeholders for those variables, the box, and its instantiator.
_PredicateGenerator = Callable[[Environment, Index, _Instantiator], Iterator[Tensor]]


def compile_claim(compiler: ExpressionCompiler, node: Any) -> Callable[[Environment], list[Tensor]]:
    """Return a function from an environment to the predicates whose conjunction is the claim `node`."""
    condition, statement = compiler.compile(node, BOOL), _compile_statement(compiler, node)

    def make_predicates(env: Environment) -> list[Tensor]:
        try:
            return list(statement(env, Index(), lambda _: (env, TRUE)))
        except MissingValueError, UndecidedValueError:
            return [make_scalar_predicate(condition.evaluate(env))]

    return make_predicates


def _compile_statement(compiler: ExpressionCompiler, node: Any) -> _PredicateGenerator:
    """Return the generator for `node`, split at conjunctions, implications and universal quantifiers."""
    if node.data == "conjunction":
        conjuncts = [_compile_statement(compiler, conjunct) for conjunct in node.children]
        return lambda *context: (part for conjunct in conjuncts for part in conjunct(*context))
    if node.data == "implication":
        return partial(
            _generate_guarded,
            compiler.compile(node.children[0], BOOL),
            _compile_statement(compiler, node.children[1]),
        )
    if node.data == "quantifier" and node.children[0] == "all":
        inner, binders, guard = compiler.compile_binders(node.children[1])
        statement: _PredicateGenerator = partial(
            _generate_guarded, guard, _compile_statement(inner, node.children[3])
        )
        for binder in reversed(binders):
            statement = partial(_generate_unrolled if binder.is_static else _generate_over_box, binder, statement)
        return statement
    return partial(_generate_leaf, compiler.compile(node, BOOL))


def _generate_leaf(
    condition: CompiledExpression, placeholder_env: Environment, shape: Index, instantiate: _Instantiator
) -> Iterator[Tensor]:
    """Yield the predicate that `condition` holds at each position of `shape` where the guards hold."""

    def evaluate_at(position: Index) -> Term:
        env, guard_condition = instantiate(position)
        return TRUE if guard_condition is FALSE else guard_condition.implies(condition.evaluate(env))

    yield make_pointwise_predicate(shape, evaluate_at)


def _generate_guarded(
    guard: CompiledExpression,
    statement: _PredicateGenerator,
    placeholder_env: Environment,
    shape: Index,
    instantiate: _Instantiator,
) -> Iterator[Tensor]:
    """Yield the predicates of `statement` under `guard`, or none if `guard` is statically false."""

    def instantiate_guarded(position: Index) -> tuple[Environment, Term]:
        env, guard_condition = instantiate(position)
        return env, guard_condition if guard_condition is FALSE else guard_condition & guard.evaluate(env)

    if "run-time" in guard.dependencies or guard.evaluate(placeholder_env) is not FALSE:
        yield from statement(placeholder_env, shape, instantiate_guarded)


def _generate_unrolled(
    binder: Binder,
    statement: _PredicateGenerator,
    placeholder_env: Environment,
    shape: Index,
    instantiate: _Instantiator,
) -> Iterator[Tensor]:
    """Yield the predicates of `statement` for each value of the static `binder`."""

    @cache
    def get_cases(position: Index) -> list[Environment]:
        return list(enumerate_bindings([binder], instantiate(position)[0]))

    def instantiate_bound(index: int, position: Index) -> tuple[Environment, Term]:
        return get_cases(position)[index], instantiate(position)[1]

    for index, case in enumerate(enumerate_bindings([binder], placeholder_env)):
        yield from statement(case, shape, partial(instantiate_bound, index))


def _generate_over_box(
    binder: Binder,
    statement: _PredicateGenerator,
    placeholder_env: Environment,
    shape: Index,
    instantiate: _Instantiator,
) -> Iterator[Tensor]:
    """Yield the predicates of `statement`, with `shape` extended by the run-time range of `binder`."""
    box = binder.box
    assert box
    start, sizes = box(placeholder_env)
    # A range that depends on an outer variable has no fixed size, so only the guard below bounds it.
    if any(term.op == "symbol" and term.data.key[0] == "placeholder" for term in list_subterms(sizes)):
        sizes = Index.of([INDEX_MAX])

    def instantiate_bound(position: Index) -> tuple[Environment, Term]:
        env, guard_condition = instantiate(Index(position[: len(shape)]))
        (first, length), inner_position = box(env), position[len(shape) :]
        return {**env, binder.name: get_box_value(first, inner_position)}, guard_condition & length.contains(
            inner_position
        )

    placeholders = [Symbol(("placeholder", len(shape) + dim), INT, 0, INDEX_MAX)() for dim in range(len(sizes))]
    yield from statement(
        {**placeholder_env, binder.name: get_box_value(start, placeholders)},
        Index((*shape, *sizes)),
        instantiate_bound,
    )
