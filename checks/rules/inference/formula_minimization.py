"""Minimizes a condition, and prints it in the syntax of rules."""

import re
from collections.abc import Iterator, Sequence

from foldcheck.checks.refinement.assumptions import select_connected_assertions
from foldcheck.checks.rules import bindings as roles
from foldcheck.semantics.smt.context import get_remaining_seconds
from foldcheck.semantics.smt.integers import make_mod
from foldcheck.semantics.smt.smtlib import SmtEncoding
from foldcheck.semantics.smt.terms import (
    BOOL,
    ONE,
    TRUE,
    Term,
    TermRewriter,
    get_factors,
    get_summands,
    list_subterms,
    make_and,
    make_int,
    make_linear_combination,
    make_or,
)
from foldcheck.semantics.smt.z3_solver import SolverStatus, open_optional_constraint_solver, solve_assertions
from foldcheck.syntax.ir.attributes import FloatType, format_scalar_literal

Clause = tuple[Term, ...]  # one of these literals holds

_MAX_CLAUSE_COUNT = 40
_POW2_EQUALITY_THRESHOLD = 32  # more equalities than this on one term may be `is_pow2`


class InferenceError(Exception):
    """No exact condition was found. The message says why."""


def find_assignment(assertions: Sequence[Term]) -> dict[Term, Term] | None:
    """Return an assignment that satisfies `assertions`, or None if they are unsat.

    Raise InferenceError on unknown.
    """
    model = solve_assertions(assertions, SmtEncoding.ABSTRACT, get_remaining_seconds() / 2)
    if model is SolverStatus.UNKNOWN:
        raise InferenceError("Z3 returned unknown")
    if isinstance(model, SolverStatus):
        return None
    return {symbol(): make_int(entries[()]) for symbol, entries in model.items() if () in entries}


def make_cnf(clauses: Sequence[Clause]) -> Term:
    return make_and(map(make_or, clauses))


# Simplifying


def _match_power_of_two_test(term: Term) -> Term | None:
    """Return x if `term` states that x is not a power of two, and else None."""
    tests = [part.args[0] for part in term.args if part.op == "not"] if term.op == "and" else []
    is_test = len(tests) == len(term.args) > _POW2_EQUALITY_THRESHOLD and all(test.op == "equals" for test in tests)
    if is_test and {(test.args[0], test.data) for test in tests} == {(tests[0].args[0], 1 << n) for n in range(63)}:
        return tests[0].args[0]
    return None


def _collect_atoms(formula: Term) -> set[Term]:
    """Return comparisons without if-then-else whose values determine that of `formula`."""
    atoms, seen, pending = set(), {TRUE}, [formula]
    while pending:
        if (term := pending.pop()) in seen:
            continue
        seen.add(term)
        if term.op in ("and", "not") and _match_power_of_two_test(term) is None:
            pending += term.args
        elif choices := [part for part in list_subterms([term]) if part.op == "choose"]:
            parts = [part for _, part in get_summands(term.args[0])]
            if all(part.op == "choose" and part.args[1].op == part.args[2].op == "constant" for part in parts):
                pending += [part.args[0] for part in parts]  # a count, which has too many cases
            else:
                condition, *arms = choices[-1].args
                pending += [condition, *(TermRewriter({choices[-1]: arm})(term) for arm in arms)]
        else:
            atoms.add(term)
    return atoms


def _generate_simple_atoms(atoms: set[Term]) -> Iterator[Term]:
    """Yield readable candidate atoms over the same variables: equalities, divisibility tests and bounds."""
    parts = list_subterms(atoms)
    steps = {
        part.data[1] if part.op == "wrap" else part.args[1].value for part in parts if part.op in ("wrap", "div")
    }
    for symbol in (part for part in parts if part.op == "symbol" and part.sort is not BOOL):
        if len(symbol.data.key) == 3 and symbol.data.key[1] in (roles.SIZE, roles.ELEMENT):
            bounds = {part.data for part in parts if part.op == "at_least" and part.args[0] is symbol}
            yield from (symbol.equals(n) for n in {0, *bounds, *(bound - 1 for bound in bounds)} if abs(n) <= 8)
            for step in (step for step in steps if step and step <= 1024):
                yield from (make_mod(symbol, make_int(step)).equals(0), symbol <= step)


def _get_atom_cost(atom: Term) -> tuple[int, int]:
    """Return a sort key that is greater for a less readable `atom`."""
    parts = list_subterms([atom])
    has_large_constant = any(abs(part.data) > 1 << 40 for part in parts if part.op in ("at_least", "equals"))
    weight = sum(3 if part.op == "div" else part.op == "symbol" for part in parts)
    return weight + (atom.op != "equals" or atom.data != 0) + 9 * (
        has_large_constant and _match_power_of_two_test(atom) is None
    ), atom.id


def minimize_condition(condition: Term, context: Sequence[Term]) -> list[Clause]:
    """Return few short clauses whose conjunction is equivalent to `condition` under `context`."""
    own = _collect_atoms(condition)
    atoms = sorted(own.union(*map(_collect_atoms, _generate_simple_atoms(own))), key=_get_atom_cost, reverse=True)
    context = select_connected_assertions([condition, *context])[1:] if atoms else context
    clauses: list[Clause] = []
    while (values := find_assignment([~condition, make_cnf(clauses), *context])) is not None:
        if len(clauses) == _MAX_CLAUSE_COUNT:
            raise InferenceError(f"the condition has more than {_MAX_CLAUSE_COUNT} clauses")
        evaluated = TermRewriter(values)
        failing = [atom if evaluated(atom) is TRUE else ~atom for atom in atoms]
        clauses.append(tuple(~literal for literal in _minimize_unsat_core(failing, [condition, *context])))
        if find_assignment([~make_or(clauses[-1]), condition, *context]) is not None:
            raise InferenceError("the condition cannot be expressed in rule syntax")
    for clause in sorted(clauses, key=len, reverse=True):
        others = [other for other in clauses if other is not clause]
        if find_assignment([~make_or(clause), make_cnf(others), *context]) is None:
            clauses = others
    return sorted((tuple(reversed(clause)) for clause in clauses), key=len)


def _minimize_unsat_core(literals: list[Term], background: list[Term]) -> list[Term]:
    """Return a minimal subset of `literals` that contradicts `background`. Earlier literals are removed first."""
    core, pending = list(literals), [literals]
    with open_optional_constraint_solver(background, literals, SmtEncoding.ABSTRACT) as solve_with:
        while pending:
            batch = pending.pop()
            rest = [literal for literal in core if literal not in batch]
            if solve_with(rest, get_remaining_seconds() / 4) is SolverStatus.UNSAT:
                core = rest
            elif len(batch) > 1:
                pending += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
    return core


# Printing


class FormulaPrinter:
    """Prints terms in the syntax of rules.

    `scope` selects the entries of `list_symbols`: "all", "any", or a dim metavariable. A guard is false for a value
    that is not a constant.
    """

    def __init__(self, list_symbols: frozenset[Term], scope: str, is_guard: bool) -> None:
        self._list_symbols, self._scope, self._is_guard = list_symbols, scope, is_guard
        self._is_quantified = scope in ("all", "any")

    def format_disjuncts(self, clause: Clause) -> list[str]:
        """Return the text of each disjunct of `clause`."""
        inside = [literal for literal in clause if not self._list_symbols.isdisjoint(list_subterms([literal]))]
        if not inside or not self._is_quantified:
            return list(map(self.format_literal, clause))
        inside = list(clause) if self._scope == "all" else inside
        outside = (self.format_literal(literal) for literal in clause if literal not in inside)
        return [f"{self._scope}({' or '.join(map(self.format_literal, inside))})", *outside]

    def format_const_tests(self, clause: Clause) -> Iterator[str]:
        """Yield a `const(...)` test for each run-time value that every literal of `clause` mentions."""
        required_terms = (
            set.intersection(*(set(list_subterms([literal])) for literal in clause))
            if clause and self._scope != "any"
            else ()
        )
        for symbol in (term for term in list_subterms(required_terms) if term.op == "symbol"):
            if symbol.data.key[1] in (roles.SIZE, roles.ELEMENT):
                text = f"const({self.format_integer(symbol)})"
                yield f"all({text})" if symbol in self._list_symbols and self._is_quantified else text

    def format_literal(self, literal: Term) -> str:
        holds = literal.op != "not"
        atom = literal if holds else ~literal
        if (power := _match_power_of_two_test(atom)) is not None:
            test = f"{'not ' * holds}is_pow2({self.format_integer(power)})"
            return f"(const({self.format_integer(power)}) and {test})" if holds and self._is_guard else test
        if atom.op not in ("at_least", "equals"):
            raise InferenceError("the condition cannot be expressed in rule syntax")
        core, bound = atom.args[0], atom.data
        role = next(part.data.key[1] for part in list_subterms([core]) if part.op == "symbol")
        if role in (roles.IS_STATIC, roles.FORM, roles.IS_LEGAL, roles.ENCODING):
            return self._format_static_atom(atom, role, holds)
        if core.op == "symbol" and isinstance(type := core.data.key[2], FloatType) and atom.op == "equals":
            return f"{self.format_integer(core)} {'==' if holds else '!='} {format_scalar_literal(bound, type)}"
        left = make_linear_combination(
            (coefficient, term) for coefficient, term in get_summands(core) if coefficient > 0
        )
        right = left - core + bound
        if atom.op == "equals":
            return f"{self.format_integer(left)} {'==' if holds else '!='} {self.format_integer(right)}"
        # x >= y + 1 reads better as x > y, and x < 257 as x <= 256.
        is_past = bound == 1 or (right.value is not None and bound > 2 and (bound - 1).bit_count() == 1)
        sign = ((">=", "<"), (">", "<="))[is_past][not holds]
        return f"{self.format_integer(left)} {sign} {self.format_integer(right - int(is_past))}"

    def _format_static_atom(self, atom: Term, role: str, holds: bool) -> str:
        (core,), sign = atom.args, "==" if holds else "!="
        names = [self.format_integer(symbol) for _, symbol in get_summands(core)]
        if role == roles.IS_STATIC:
            return f"{names[0]} {'!=' if holds else '=='} ?"
        if role == roles.FORM and atom.data == roles.INLINE:
            return f"static({names[0]}) {'!=' if holds else '=='} ?"
        if role == roles.ENCODING and atom.op == "equals" and atom.data == 0:
            return f"{names[0]} {sign} {(*names, 'none')[1]}"
        if role == roles.ENCODING and atom.op == "at_least" and atom.data in (0, 1):
            opaque = f"opaque({names[0]})" if atom.data == 0 else f"(opaque({names[0]}) or {names[0]} == none)"
            return f"{'not ' * holds}{opaque}"
        if role == roles.ENCODING:
            raise InferenceError("the condition cannot be expressed in rule syntax")
        return f"{'not ' * (not holds)}{'const' if role == roles.FORM else 'legal'}({names[0]})"

    def format_integer(self, term: Term) -> str:
        if term.value is not None:
            return str(term.value)
        if term.op == "symbol":
            return self._format_symbol(term)
        if term.op == "sum":
            parts = sorted(get_summands(term), key=lambda part: part[0] < 0)
            texts = (
                f"{' - ' if coefficient < 0 else ' + '}{self._format_summand(abs(coefficient), monomial)}"
                for coefficient, monomial in parts
            )
            return re.sub(r"^ (\+ |(-) )", r"\2", "".join(texts))
        if term.op == "product":
            return " * ".join(map(self._format_operand, get_factors(term)))
        if term.op == "div":
            return " / ".join(map(self._format_operand, term.args))
        if term.op == "wrap" and term.data[0] == 0:
            return f"{self._format_operand(term.args[0])} % {term.data[1]}"
        raise InferenceError("the condition cannot be expressed in rule syntax")

    def _format_summand(self, scale: int, monomial: Term) -> str:
        if monomial is ONE or scale == 1:
            return str(scale) if monomial is ONE else self.format_integer(monomial)
        return (
            f"{scale} * "
            f"{self.format_integer(monomial) if monomial.op == 'product' else self._format_operand(monomial)}"
        )

    def _format_operand(self, term: Term) -> str:
        return self.format_integer(term) if term.op in ("symbol", "constant") else f"({self.format_integer(term)})"

    def _format_symbol(self, symbol: Term) -> str:
        if len(symbol.data.key) != 3 or symbol.args or symbol.data.abstracted_source:
            raise InferenceError(f"it depends on {symbol.data.abstracted_source or 'the elements of a tensor'}")
        label, role, dim = symbol.data.key
        is_type = label[0] == "%" or label[1:2].isupper()
        field = {roles.SIZE: ".dim", roles.ENCODING: ".encoding" * is_type}.get(role, "")
        field += ".shape" * (is_type and role in (roles.IS_STATIC, roles.STATIC_SIZE))
        text = label.rstrip("'") + field + (f"[{dim}]" if isinstance(dim, int) else "")
        index = "" if self._is_quantified else f"[{self._scope}]"
        return re.sub(r"\[\d+\]$", index, text) if symbol in self._list_symbols else text


def format_conjunction(clauses: Sequence[Sequence[str]]) -> str:
    """Return the conjunction of `clauses` as text. Clauses that differ in one disjunct are factored."""
    if not all(clauses):
        return "false"
    texts, rest = [], [list(clause) for clause in dict.fromkeys(map(tuple, clauses))]
    while rest:
        first = rest[0]
        commons = ([option for option in first if option != own] for own in reversed(first))
        groups = (
            (common, [clause for clause in rest if len(clause) == len(first) and set(common) < set(clause)])
            for common in commons
        )
        common, group = max(groups, key=lambda pair: len(pair[1]) if pair[0] else 0)
        group = group if common else [first]
        own = " and ".join(option for clause in group for option in clause if option not in common)
        texts.append([*common, f"({own})" if group[1:] else own])
        rest = [clause for clause in rest if clause not in group]
    return (
        " and ".join(
            f"({' or '.join(disjuncts)})" if disjuncts[1:] and texts[1:] else " or ".join(disjuncts)
            for disjuncts in texts
        )
        or "true"
    )
