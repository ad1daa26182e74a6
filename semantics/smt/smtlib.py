"""Translates terms to SMT-LIB text.

Every integer term has bounds, so it can be an SMT integer or a bit-vector that never overflows. An operation that
an encoding cannot express becomes an uninterpreted function, so `unsat` is sound in every encoding.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from enum import Enum

from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.integers import get_required_width, make_select_tree
from foldcheck.semantics.smt.terms import (
    BOOL,
    INT,
    ONE,
    Term,
    TermRewriter,
    is_commutative,
    list_subterms,
    make_int,
)
from foldcheck.syntax.ir.attributes import FloatType
from foldcheck.syntax.ir.float_formats import ROUNDING_MODES

MAX_EXPANDED_TABLE_LENGTH = 4096

# In bits. Z3 expands nested powers while parsing, where no timeout applies, unless each has its own variable.
_MAX_INLINED_WIDTH = 512
_BIT_OPS = ("bitwise", "shift_left", "shift_right")
_SMT_ROUNDING_MODES = dict(zip(ROUNDING_MODES, ("RNE", "RTN", "RTP", "RTZ", "RNA"), strict=True))
_FLOAT_PREDICATES = {
    "less": "fp.lt",
    "equal": "fp.eq",
    "same": "=",
    "nan": "fp.isNaN",
    "infinite": "fp.isInfinite",
    "zero": "fp.isZero",
    "negative": "fp.isNegative",
}


class SmtEncoding(Enum):
    ABSTRACT = "integers; floats, bit operations, tables and large overflow are uninterpreted functions"
    MIXED = "bit-vectors for terms connected to a bit operation or a float, and integers for the rest"
    BITS = "bit-vectors throughout"


class SmtScript:
    """The declarations and assertions for a conjunction. Each term is named `t<id>`.

    With `base`, the text has only the commands to append to that script. Both must use the abstract encoding.
    """

    def __init__(self, assertions: Sequence[Term], encoding: SmtEncoding, base: SmtScript | None = None) -> None:
        self._is_exact_encoding = encoding is not SmtEncoding.ABSTRACT
        if self._is_exact_encoding:
            assertions = list(map(TermRewriter({}, _expand_table), assertions))
        base_terms = set(base.terms) if base else set()
        new_items = [term for term in list_subterms(assertions) if term not in base_terms]
        self.terms: list[Term] = base.terms + new_items if base else new_items
        self._bit_vectors = self._find_bit_vector_terms(encoding)
        self._function_names: dict[Hashable, str] = dict(base._function_names) if base else {}
        max_widths: dict[Hashable, int] = defaultdict(int)
        slots: set[Hashable] = set()
        for term in self.terms if self._bit_vectors else ():
            for index, argument in enumerate(term.args):
                slot = (_get_function_key(term), index)
                max_widths[slot] = max(max_widths[slot], get_required_width(argument))
                if argument in self._bit_vectors or slot in self._bit_vectors:
                    slots.add(slot)
        self._argument_widths = {slot: max_widths[slot] for slot in slots}
        self._lines: list[str] = []
        self.is_exact = True  # until an operation becomes an uninterpreted function
        for term in new_items:
            if term.op != "constant":
                self._define_term(term)
        self._lines += [f"(assert t{assertion.id})" for assertion in assertions]
        self.text = "\n".join(self._lines)
        self.is_integral = "(_ " not in self.text

    def _find_bit_vector_terms(self, encoding: SmtEncoding) -> set[Hashable]:
        """Return the terms and function arguments that arithmetic connects to one that must be a bit-vector."""
        if not self._is_exact_encoding:
            return set()
        links: dict[Hashable, list[Hashable]] = defaultdict(list)
        pending: list[Hashable] = []
        for term in self.terms:
            integer_args = [(n, arg) for n, arg in enumerate(term.args) if arg.sort is INT and arg.op != "constant"]
            if term.op in ("symbol", "table"):
                pairs = [
                    (term, _get_function_key(term)),
                    *((arg, (_get_function_key(term), n)) for n, arg in integer_args),
                ]
            else:
                pairs = [(term, arg) for _, arg in integer_args if term.sort is not BOOL]
            for first, second in pairs:
                links[first].append(second)
                links[second].append(first)
            needs_bits = term.op in (*_BIT_OPS, "bits", "truncate", "float", "convert")
            if term.op != "constant" and (needs_bits or encoding is SmtEncoding.BITS):
                pending.append(term)
        reached = set(pending)
        while pending:
            new_items = [item for item in links[pending.pop()] if item not in reached]
            reached.update(new_items)
            pending += new_items
        return {item for item in reached if not isinstance(item, Term) or item.sort is INT}

    def _format_sort(self, term: Term) -> str:
        if term in self._bit_vectors:
            return f"(_ BitVec {get_required_width(term)})"
        if isinstance(term.sort, FloatType):
            return f"(_ FloatingPoint {_format_float_widths(term.sort)})" if self._is_ieee(term) else INT
        return term.sort

    def _is_ieee(self, term: Term) -> bool:
        return self._is_exact_encoding and isinstance(term.sort, FloatType) and term.sort.format.style == "ieee"

    def _define_term(self, term: Term) -> None:
        if term.op == "barrier":
            body: str | None = _format_reference(term.args[0])
        elif any(isinstance(part.sort, FloatType) for part in (term, *term.args)) and term.op != "choose":
            body = self._format_float(term)
        elif term.sort is BOOL:
            body = self._format_boolean(term)
        else:
            body = self._format_bit_vector(term) if term in self._bit_vectors else self._format_integer(term)
        name = f"t{term.id}"
        if body is None and not term.args:
            self._lines.append(f"(declare-const {name} {self._format_sort(term)})")
        elif term.op == "wrap" and get_required_width(term.args[0]) > _MAX_INLINED_WIDTH:
            self._lines += [f"(declare-const {name} {self._format_sort(term)})", f"(assert (= {name} {body}))"]
        else:
            self._lines.append(
                f"(define-fun {name} () {self._format_sort(term)} {body or self._format_uninterpreted(term)})"
            )
        if term.sort is INT and (body is None or (term.op == "wrap" and not self._is_exact_encoding)):
            at_least = (
                self._format_at_least(term, term.lower_bound),
                self._format_at_least(term, term.upper_bound + 1),
            )
            self._lines.append(f"(assert (and {at_least[0]} (not {at_least[1]})))")
        if term.op == "bits" and self._is_ieee(term.args[0]):
            self._lines.append(f"(assert (= {_format_bitcast(name, term.args[0])} t{term.args[0].id}))")

    def _format_uninterpreted(self, term: Term) -> str:
        """Return `term` as an application of an uninterpreted function, which is declared on first use."""
        self.is_exact &= term.op == "symbol" or (term.op == "float" and term.args[0].op == "symbol")
        function = term if term.op == "bits" else _get_function_key(term)  # equal NaNs may have different bits
        widths = [self._argument_widths.get((_get_function_key(term), index)) for index in range(len(term.args))]
        sorts = [
            f"(_ BitVec {width})" if width else self._format_sort(arg)
            for arg, width in zip(term.args, widths, strict=True)
        ]
        if function not in self._function_names:
            self._function_names[function] = f"f{len(self._function_names)}"
            self._lines.append(
                f"(declare-fun {self._function_names[function]} ({' '.join(sorts)}) {self._format_sort(term)})"
            )
        arguments = [
            _format_resized(arg, width) if width else _format_reference(arg)
            for arg, width in zip(term.args, widths, strict=True)
        ]
        application, swapped = (
            f"({self._function_names[function]} {' '.join(order)})" for order in (arguments, arguments[::-1])
        )
        # Operands are sorted by id, so operands with equal values may appear in either order.
        if is_commutative(term) and len(set(sorts)) == 1:
            self._lines.append(f"(assert (= {application} {swapped}))")
        return application

    def _format_at_least(self, term: Term, bound: int) -> str:
        if term not in self._bit_vectors:
            return f"(>= {_format_reference(term)} {_format_numeral(bound)})"
        width = get_required_width(term, make_int(bound))
        return f"(bvsge {_format_resized(term, width)} {_format_resized(make_int(bound), width)})"

    def _format_boolean(self, term: Term) -> str | None:
        if term.op == "at_least":
            return self._format_at_least(term.args[0], term.data)
        if term.op == "equals":
            (core,), bound = term.args, make_int(term.data)
            if core in self._bit_vectors:
                return f"(= t{core.id} {_format_resized(bound, get_required_width(core))})"
            return f"(= t{core.id} {_format_reference(bound)})"
        if term.op in ("and", "not"):
            return f"({term.op} {' '.join(map(_format_reference, term.args))})"
        return "true" if term.op == "true" else None

    def _format_integer(self, term: Term) -> str | None:
        names = list(map(_format_reference, term.args))
        if term.op == "sum":
            scaled = (
                x if k == 1 else _format_numeral(k) if x == "1" else f"(* {_format_numeral(k)} {x})"
                for k, x in zip(term.data, names, strict=True)
            )
            return f"(+ {' '.join(scaled)})" if len(names) > 1 else next(scaled)
        if term.op in ("product", "choose"):
            return f"({'*' if term.op == 'product' else 'ite'} {' '.join(names)})"
        if term.op == "div":
            (x, y), divisor = names, term.args[1]
            otherwise = "0" if divisor.lower_bound >= 0 else f"(ite (= {y} 0) 0 (div (- {x}) (- {y})))"
            return f"(div {x} {y})" if divisor.lower_bound > 0 else f"(ite (> {y} 0) (div {x} {y}) {otherwise})"
        return self._format_integer_wrap(term) if term.op == "wrap" else None

    def _format_integer_wrap(self, term: Term) -> str:
        (inner,), (low, modulus) = term.args, term.data
        x, first, last = _format_reference(inner), _format_numeral(low), _format_numeral(term.upper_bound)
        if low - modulus <= inner.lower_bound and inner.upper_bound <= term.upper_bound + modulus:
            return f"(ite (< {x} {first}) (+ {x} {modulus}) (ite (> {x} {last}) (- {x} {modulus}) {x}))"
        remainder = f"(+ (mod (- {x} {first}) {modulus}) {first})"
        if modulus < 2**64:
            return remainder
        return (
            f"(ite (<= {first} {x} {last}) {x} "
            f"{remainder if self._is_exact_encoding else self._format_uninterpreted(term)})"
        )

    def _format_bit_vector(self, term: Term) -> str | None:
        width = get_required_width(term)
        if term.op == "sum":
            parts = zip(map(make_int, term.data), term.args, strict=True)
            scaled = [
                _format_resized(k, width)
                if x is ONE
                else f"(bvmul {_format_resized(k, width)} {_format_resized(x, width)})"
                for k, x in parts
            ]
            return f"(bvadd {' '.join(scaled)})" if len(scaled) > 1 else scaled[0]
        if term.op in ("product", "bitwise"):
            return f"(bv{term.data or 'mul'} {' '.join(_format_resized(arg, width) for arg in term.args)})"
        if term.op == "choose":
            return (
                f"(ite t{term.args[0].id} {_format_resized(term.args[1], width)} "
                f"{_format_resized(term.args[2], width)})"
            )
        if term.op == "wrap" and term.data[1].bit_count() == 1 and term.lower_bound in (0, -term.data[1] // 2):
            low_bits = _format_resized(term.args[0], term.data[1].bit_length() - 1)
            return f"((_ zero_extend 1) {low_bits})" if term.lower_bound == 0 else low_bits
        if term.op in ("symbol", "table"):
            return None
        return self._format_widened(term)

    def _format_widened(self, term: Term) -> str:
        """Return an operation that needs all bits of its operands, computed at a sufficient width."""
        operands = (*term.args, *map(make_int, term.data)) if term.op == "wrap" else term.args
        operand_width = get_required_width(term, *operands) + 2 * (term.op not in _BIT_OPS)
        x, y, *rest = (_format_resized(operand, operand_width) for operand in operands)
        if term.op == "wrap":
            text = f"(bvadd (bvsmod (bvsub {x} {y}) {rest[0]}) {y})"
        elif term.op == "div":
            is_non_negative = min(operand.lower_bound for operand in operands) >= 0
            quotient = f"(bvudiv {x} {y})" if is_non_negative else f"(bvsdiv (bvsub {x} (bvsmod {x} {y})) {y})"
            text = f"(ite (= {y} (_ bv0 {operand_width})) {y} {quotient})"
        else:
            text = f"({'bvshl' if term.op == 'shift_left' else 'bvashr'} {x} {y})"
        return f"((_ extract {get_required_width(term) - 1} 0) {text})"

    def _format_float(self, term: Term) -> str | None:
        names = " ".join(map(_format_reference, term.args))
        if term.op in ("recomputed", "with_bits"):
            return _format_reference(term.args[0])
        if term.op == "float_test" and term.data == "same":
            return f"(= {names})"
        if not all(self._is_ieee(part) for part in (term, *term.args) if isinstance(part.sort, FloatType)):
            return None
        if term.op == "float":
            return _format_bitcast(_format_resized(term.args[0], term.data.width), term)
        if term.op == "nan":
            return f"(_ NaN {_format_float_widths(floats.get_float_type(term))})"
        if term.op in ("float_test", "negate"):
            return f"({_FLOAT_PREDICATES.get(term.data, 'fp.neg')} {names})"
        if term.op == "arithmetic" and term.data != "rem":
            return f"(fp.{term.data} RNE {names})"
        if term.op == "convert":
            return f"((_ to_fp {_format_float_widths(term.data[0])}) {_SMT_ROUNDING_MODES[term.data[1]]} {names})"
        if term.op == "truncate":
            type, width = floats.get_float_type(term.args[0]), get_required_width(term)
            limit = _format_bitcast(
                _format_resized(floats.make_float(term.upper_bound, type).args[0], type.width), term.args[0]
            )
            inside = f"((_ fp.to_sbv {width}) RTZ {names})"
            return f"(ite (fp.lt (fp.abs {names}) {limit}) {inside} (_ bv{term.upper_bound} {width}))"
        return None


def _expand_table(term: Term) -> Term:
    if term.op != "table" or term.data.stored_count > MAX_EXPANDED_TABLE_LENGTH:
        return term
    return make_select_tree(
        term.args[0], [make_int(term.data.get_element(offset)) for offset in range(term.data.stored_count)]
    )


def _get_function_key(term: Term) -> Hashable:
    return term.op, term.data, tuple(argument.sort for argument in term.args)


def _format_float_widths(type: FloatType) -> str:
    return f"{type.format.exponent_bits} {type.format.fraction_bits + 1}"


def _format_bitcast(bits: str, float_term: Term) -> str:
    return f"((_ to_fp {_format_float_widths(floats.get_float_type(float_term))}) {bits})"


def _format_numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _format_reference(term: Term) -> str:
    return _format_numeral(term.lower_bound) if term.op == "constant" else f"t{term.id}"


def _format_resized(term: Term, width: int) -> str:
    """Return the bit-vector `term`, sign-extended or truncated to `width`."""
    if term.op == "constant":
        return f"(_ bv{term.lower_bound % (1 << width)} {width})"
    extra_width = width - get_required_width(term)
    if extra_width < 0:
        return f"((_ extract {width - 1} 0) t{term.id})"
    return f"((_ sign_extend {extra_width}) t{term.id})" if extra_width else f"t{term.id}"
