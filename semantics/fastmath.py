"""Ops whose result may differ from IEEE 754's, because they have fastmath flags or are inherently inexact.

Such an op is an uninterpreted function of its operands. A proof may choose which permitted result `before` returns:
that of the matching op in `after`, the strict one, or a relaxed one. It chooses none for `after`.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import dropwhile

from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.terms import BOOL, FALSE, TRUE, Abstraction, Symbol, Term, by_id, make_ite

# An internal flag, set on each op that has several permitted results even without fastmath flags.
INEXACT_FLAG = "open"
VALUE_CHANGING_FLAGS = frozenset({"reassoc", "nsz", "arcp", "contract", "afn", INEXACT_FLAG})
MAX_EXPANDED_EXPONENT = 8  # a power up to this exponent may be computed by multiplication
FASTMATH_ABSTRACTION = Abstraction("a fastmath flag")

FastMathFlagSet = frozenset[str]
PermittedResultFunction = Callable[[bool], Term | None]

_CONTRACTIBLE_PRODUCERS = ("arith.truncf", "arith.mulf")  # which `contract` may fuse with the next op
_COMPONENT_OPS = {"math.sincos": ("math.sin", "math.cos")}


class FastMath:
    """Resolves the nondeterministic choices of `before`, given `after_ops`: the ops and flags of `after`."""

    def __init__(
        self, after_ops: Iterable[tuple[str, FastMathFlagSet]] | None = None, relaxed: bool = False
    ) -> None:
        pairs = [(name, flags) for op, flags in after_ops or () for name in _COMPONENT_OPS.get(op, (op,))]
        self._after_ops = (
            None if after_ops is None else sorted(set(pairs), key=lambda pair: (-len(pair[1]), sorted(pair[1])))
        )
        self._is_relaxed = relaxed
        # Where no extf follows a truncf in `after`, skipping the rounding is the choice to try first.
        ops_from_truncf = list(dropwhile(lambda name: name != "arith.truncf", (name for name, _ in pairs)))
        self._skips_rounding = relaxed != (after_ops is not None and "arith.extf" not in ops_from_truncf)
        # The operands of each op with `contract`, by the op's name and its result.
        self._contractible: dict[tuple[str, Term], tuple[Term, ...]] = {}
        # The first grouping of each number of leaves under `reassoc`, as `_get_grouping` returns it.
        self._first_groupings: dict[tuple[Symbol, int], tuple[bool, ...]] = {}
        # The results that an op without `contract` also produced.
        self._rounded_results: set[tuple[str, Term]] = set()

    def _get_contractible_operands(self, name: str, result: Term) -> tuple[Term, ...] | None:
        return None if (name, result) in self._rounded_results else self._contractible.get((name, result))

    def _match_flags(self, name: str, flags: FastMathFlagSet) -> FastMathFlagSet | None:
        """Return the flags under which the op runs, or None if `after` has no op whose result it could choose."""
        if self._after_ops is None:
            return flags
        return next(
            (
                after_flags
                for op, after_flags in self._after_ops
                if op == name and after_flags and after_flags <= flags
            ),
            None,
        )

    def can_reassociate(self, name: str, flags: FastMathFlagSet) -> bool:
        """Return True if the op's result represents any association order, and False once it is the strict one."""
        return "reassoc" in (self._match_flags(name, flags) or ())

    def apply_op(
        self, name: str, flags: FastMathFlagSet, strict: Callable[..., Term], *operands: Term, mode: str = ""
    ) -> Term:
        """Return the result of the op `name`. `strict` computes its IEEE result under the rounding `mode`."""
        flags, result = flags & VALUE_CHANGING_FLAGS, strict(*operands)
        if flags:
            result = self._choose_result(name, flags, result, strict, operands, mode)
        if "contract" not in flags and name in _CONTRACTIBLE_PRODUCERS:
            self._rounded_results.add((name, result))
        elif name in _CONTRACTIBLE_PRODUCERS:
            self._contractible[name, result] = operands
        return result

    def _choose_result(
        self,
        name: str,
        flags: FastMathFlagSet,
        result: Term,
        strict: Callable[..., Term],
        operands: tuple[Term, ...],
        mode: str,
    ) -> Term:
        if (
            "contract" in flags
            and (fused := self._contract_with_producer(name, flags, result, operands)) is not None
        ):
            return fused
        match = self._match_flags(name, flags)
        if match is None and self._is_relaxed and len(operands) == 2:
            return _compute_relaxed_result(name, flags, result, *operands)
        flags = (match or frozenset()) - {INEXACT_FLAG}
        # Contracting changes the last op of a pair.
        if name in ("arith.truncf", "math.fma") or (
            name == "arith.extf" and ("arith.truncf", *operands) not in self._contractible
        ):
            flags -= {"contract"}
        if not flags or _is_exact(name, flags, result, operands):
            return result
        key = (name, flags, mode, result.sort)
        uninterpreted = Symbol(key, floats.get_float_type(result), abstracted_source=FASTMATH_ABSTRACTION)
        if name not in ("arith.addf", "arith.mulf"):
            return uninterpreted(*operands)
        operands = tuple(sorted(operands, key=by_id))
        if "reassoc" not in flags:
            return uninterpreted(*operands)
        # Two groupings of equal leaves need not be equal, so the function of the leaves denotes only one of them.
        grouping = _get_grouping(uninterpreted, operands)
        is_first = self._first_groupings.setdefault((uninterpreted, len(grouping)), grouping) == grouping
        if is_first or self._is_relaxed:
            return uninterpreted(*sorted(self._flatten_operands(uninterpreted, strict, operands), key=by_id))
        return uninterpreted._replace(key=(*key, "regrouped"))(*operands)

    def _contract_with_producer(
        self, name: str, flags: FastMathFlagSet, result: Term, operands: tuple[Term, ...]
    ) -> Term | None:
        """Return this op fused with its producer, without intermediate rounding, or None."""
        if name == "arith.extf" and self._skips_rounding:
            (source,) = self._get_contractible_operands("arith.truncf", operands[0]) or operands
            return floats.forget_nan_bits(source) if source.sort is result.sort else None
        is_resolved = self._is_relaxed or self._match_flags(name, flags) is None
        can_fuse = name == "arith.addf" and is_resolved and self._match_flags("math.fma", flags) is not None
        for product, addend in (operands, operands[::-1]) if can_fuse else ():
            if factors := self._get_contractible_operands("arith.mulf", product):
                return self.apply_op("math.fma", flags, floats.make_fma, *factors, addend)
        return None

    def apply_inexact_op(
        self,
        name: str,
        flags: FastMathFlagSet,
        operands: Sequence[Term],
        permitted: PermittedResultFunction,
        part: int = 0,
    ) -> Term:
        """Return the float `part` of the result of an op that has no exact semantics.

        `permitted` returns one permitted result, or None. Its argument is True if `after` still has such ops, in
        which case only a result on constants is likely to help.
        """
        match = self._match_flags(name, flags & VALUE_CHANGING_FLAGS | {INEXACT_FLAG})
        if (match is None or self._is_relaxed) and (chosen := permitted(match is not None)) is not None:
            return chosen
        key = (name, match or frozenset({INEXACT_FLAG}), part, operands[0].sort)
        return Symbol(key, operands[0].sort, abstracted_source=Abstraction(f"how {name} rounds"))(
            *map(floats.strip_nan_wrappers, operands)
        )

    def choose_condition(self, name: str, variant: FastMathFlagSet, source: Abstraction) -> Term:
        """Return a condition that the implementation of the op `name` decides, once for each `variant`."""
        if self._after_ops is not None:
            variants = [flags for op, flags in self._after_ops if op == name]
            if self._is_relaxed or not variants:
                return FALSE
            variant = variant if variant in variants else variants[0]
        return Symbol((name, variant), BOOL, abstracted_source=source)()

    def choose_nan_bits(self, term: Term) -> Term:
        """Return `term` for a use that reads its bits. An op like `x * 1.0` may keep the bits of a NaN."""
        return term.args[0] if self._is_relaxed and term.op == "recomputed" else term

    def _flatten_operands(
        self, uninterpreted: Symbol, strict: Callable[..., Term], operands: tuple[Term, ...]
    ) -> tuple[Term, ...]:
        """Return the leaves of a nested sum or product. The relaxed choice folds its constants."""
        leaves = [leaf for term in operands for leaf in _get_leaves(uninterpreted, term)]
        numbers = [leaf for leaf in leaves if floats.get_float_value(leaf) is not None]
        if self._is_relaxed and len(numbers) == 2 < len(leaves):
            leaves = [*(leaf for leaf in leaves if leaf not in numbers), strict(*numbers)]
        return tuple(leaves) if len(leaves) <= 64 else operands


def _get_leaves(uninterpreted: Symbol, term: Term) -> tuple[Term, ...]:
    return term.args if term.data == uninterpreted else (term,)


def _get_grouping(uninterpreted: Symbol, operands: tuple[Term, ...]) -> tuple[bool, ...]:
    """Return, for each leaf in the order of ids, whether it is in the same operand as the first leaf."""
    owners = sorted((leaf.id, i) for i, term in enumerate(operands) for leaf in _get_leaves(uninterpreted, term))
    return tuple(operand_index == owners[0][1] for _, operand_index in owners)


def _compute_relaxed_result(name: str, flags: FastMathFlagSet, result: Term, left: Term, right: Term) -> Term:
    """Return the result that `nsz` or `arcp` permits, or `result` if neither applies."""
    for term, zero in ((left, right), (right, left)) if "nsz" in flags else ():
        if floats.make_predicate("zero", zero) is TRUE and name == "arith.mulf":
            return make_ite(floats.make_predicate("nan", result), result, zero)
        if floats.make_predicate("zero", zero) is TRUE and name in ("arith.addf", "arith.subf"):
            return (
                floats.make_fp_neg(term) if name == "arith.subf" and zero is left else floats.forget_nan_bits(term)
            )
    if "arcp" in flags and name == "arith.divf":
        one = floats.make_float(1.0, floats.get_float_type(right))
        return floats.make_arithmetic("mul", left, floats.make_arithmetic("div", one, right))
    return result


def _is_exact(name: str, flags: FastMathFlagSet, result: Term, operands: tuple[Term, ...]) -> bool:
    """Return True if no flag can change the result: small nonzero integers never round, in any order."""
    values = [floats.get_float_value(term) for term in (result, *operands)]
    if any(value != value for value in values[1:]):
        return values[0] != values[0]
    if None in values or (name in ("arith.divf", "arith.remf") and flags != {"nsz"}):
        return False
    max_magnitude = 1 << (
        min(floats.get_float_type(term).format.fraction_bits for term in (result, *operands)) // 2
    )
    return all(
        isinstance(v, Fraction) and (flags == {"nsz"} or (v.denominator == 1 and abs(v) <= max_magnitude))
        for v in values
    )
