"""An uninterpreted op under a mutated guard. Truth tables decide which mutants are correct."""

import itertools
import operator
import random

import pytest
from pairs import verify_pair

OPERATORS = {"andi": operator.and_, "ori": operator.or_, "xori": operator.xor}
SIGNATURE = "(%p0: i1 {llvm.noundef}, %p1: i1 {llvm.noundef}, %p2: i1 {llvm.noundef}, %x: i8) -> i8"


def draw_guard(rng):
    """Return `(p op q) op r` as two operator names and three argument indices."""
    return [*rng.choices(list(OPERATORS), k=2), *rng.choices(range(3), k=3)]


def mutate_guard(rng, guard):
    index = rng.randrange(len(guard))
    return [*guard[:index], draw_guard(rng)[index], *guard[index + 1 :]]


def list_satisfying_inputs(guard):
    inner, outer, p, q, r = guard
    inputs = itertools.product((False, True), repeat=3)
    return {x for x in inputs if OPERATORS[outer](OPERATORS[inner](x[p], x[q]), x[r])}


def format_guard(name, guard):
    inner, outer, p, q, r = guard
    return f"%{name}0 = arith.{inner} %p{p}, %p{q} : i1\n%{name} = arith.{outer} %{name}0, %p{r} : i1"


def format_function(run_guard, use_guard):
    """Return a function whose op runs under `run_guard`, and whose result counts where both guards hold."""
    return f"""func.func @f{SIGNATURE} {{
      {format_guard("run", run_guard)}
      {format_guard("use", use_guard)}
      %y = scf.if %run -> i8 {{
        %v = "demo.op"(%x) : (i8) -> i8
        scf.yield %v : i8
      }} else {{
        scf.yield %x : i8
      }}
      %r = arith.select %use, %y, %x : i8
      return %r : i8
    }}"""


@pytest.mark.parametrize("is_pure", [False, True])
def test_a_mutated_guard_is_proved_only_if_the_op_runs_where_it_did(is_pure, no_tools):
    rng, outcomes = random.Random(is_pure), set()
    for _ in range(40):
        guard = draw_guard(rng)
        mutant, use_guard = mutate_guard(rng, guard), mutate_guard(rng, guard)
        old, new, used = map(list_satisfying_inputs, (guard, mutant, use_guard))
        is_correct = (new <= old and new & used == old & used) if is_pure else new == old
        declarations = "op demo.op pure" if is_pure else None
        result = verify_pair(format_function(guard, use_guard), format_function(mutant, use_guard), declarations)
        if old and new:
            assert (result.verdict == "proved") == is_correct, (guard, mutant, use_guard, result.message)
            outcomes.add(is_correct)
    assert outcomes == {False, True}
