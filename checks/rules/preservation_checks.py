"""The obligations of a rule's result pattern to preserve encodings and attributes.

`verify` knows which encodings and attributes each op has, and which values are equal. Here the encodings are
variables, and equality may depend on the instance. So each condition below is sufficient for `verify` to accept
every instance, and a failure only starts the search for a counterexample.
"""

import itertools
from collections.abc import Iterator

from foldcheck.checks.refinement import encoding_losses
from foldcheck.checks.refinement.attribute_checks import find_live_uses, is_nofold
from foldcheck.checks.refinement.def_use import is_all_unspecified, make_equality_predicates
from foldcheck.checks.refinement.obligations import Obligation
from foldcheck.checks.results import Kind
from foldcheck.checks.rules.instance import InstantiatedOp
from foldcheck.checks.rules.symbolic_instance import InstanceExecution
from foldcheck.checks.rules.type_variables import ValueVariable
from foldcheck.encodings.interfaces import Contract
from foldcheck.semantics.op_definition import has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.terms import FALSE, TRUE, Term, make_and, make_bool, make_or
from foldcheck.semantics.values import list_refinement_predicates, make_scalar_predicate
from foldcheck.syntax.ir.attributes import StringAttr, TensorType

_ANY_ENCODING = StringAttr("any encoding")


class PreservationChecker:
    """Builds the conditions. Values are equal across casts and replacements, and if `is_thorough`, where proved."""

    def __init__(
        self, state: InstanceExecution, is_thorough: bool, is_value_equality_assumed: bool = False
    ) -> None:
        self._is_value_equality_assumed = is_value_equality_assumed
        self.conservative_conditions: list[Term] = []  # parts of the no-loss condition that may be unnecessary
        self._execution, self._is_thorough = state, is_thorough
        self._bindings, self._rule = state.instance.bindings, state.instance.rule
        self._cast_sources = {
            op.result: op.operands["source"][0] for op in self._rule.ops if has_trait(op.name, Trait.CAST)
        }
        self._values = {**state.source_values, **state.result_values}
        self._replacements = {
            (self._strip_casts(old), self._strip_casts(new)) for old, new in self._rule.replacements
        }

    def _strip_casts(self, name: ValueVariable) -> ValueVariable:
        while name in self._cast_sources:
            name = self._cast_sources[name]
        return name

    def _can_match(self, old: ValueVariable, new: ValueVariable) -> bool:
        bindings, pair = self._bindings, (self._strip_casts(old), self._strip_casts(new))
        is_linked = pair[0] is pair[1] or pair in self._replacements or pair[::-1] in self._replacements
        # Poison has the claim of any tensor of its shape, and is most often the destination of the last op.
        is_linked |= pair[0] is self._strip_casts(self._rule.replacements[-1][0]) and is_all_unspecified(
            self._values[new]
        )
        is_compatible = bindings.get_rank(old.axes) == bindings.get_rank(new.axes) and bindings.get_element_type(
            old.element_type
        ) is bindings.get_element_type(new.element_type)
        return is_compatible and (is_linked or self._is_thorough)

    def _is_equal_value(self, old: ValueVariable, new: ValueVariable) -> bool:
        pair = self._strip_casts(old), self._strip_casts(new)
        if pair[0] is pair[1] or (self._is_value_equality_assumed and pair in self._replacements):
            return True
        statements = self._can_match(old, new) and make_equality_predicates(self._values[new], self._values[old])
        return bool(statements and self._execution.vc_generator.prove_predicates(statements))

    def _get_encoding(self, name: ValueVariable) -> Term:
        return self._bindings.get_layout(name).encoding

    # Encodings

    def make_encoding_obligations(self) -> Iterator[Obligation]:
        """Yield the obligations that each symbolic encoding comes from an equal tensor of the source pattern.

        A literal encoding has its own claim instead.
        """
        source_names = [name for name in self._execution.source_values if name.is_tensor]
        for new in (name for name in self._execution.result_values if name.is_tensor and name.is_new):
            encoding = self._get_encoding(new)
            if encoding.value != 0 and not self._bindings.find_literal_encoding(encoding):
                options = [[make_scalar_predicate(encoding.equals(0))]]
                for old in (old for old in source_names if self._can_match(old, new)):
                    is_same = self._strip_casts(old) is self._strip_casts(new)
                    contents = [] if is_same else list_refinement_predicates(self._values[new], self._values[old])
                    options.insert(-1, [make_scalar_predicate(encoding.equals(self._get_encoding(old))), *contents])
                yield Obligation(Kind.ENCODING_FALSE, options, lambda *_: "")

    def make_no_loss_condition(self) -> Term:
        """Return a sufficient condition that no encoding is lost."""
        return make_and(self._make_preservation_conditions())

    def _make_preservation_conditions(self) -> Iterator[Term]:
        if self._bindings.declarations.is_droppable(_ANY_ENCODING):
            return
        generator, names = self._execution.vc_generator, self._execution.variables_by_value
        source_names, result_names = (
            list(
                dict.fromkeys(
                    names[use.value]
                    for use in encoding_losses.find_observable_occurrences([state])
                    if use.value in names
                )
            )
            for state in (generator.before, generator.after)
        )
        for new in (new for new in result_names if new not in source_names):
            replacement_conditions = {old: self._make_replacement_condition(old, new) for old in source_names}
            if (is_always_preserved := make_and(replacement_conditions.values())) is TRUE:
                continue
            same = [old for old in source_names if self._is_equal_value(old, new)]
            self.conservative_conditions += [] if same else [is_always_preserved]
            differ = (
                ~x.equals(y)
                for x, y in itertools.combinations(map(self._get_encoding, same), 2)
                if None in (x.value, y.value)
            )
            yield make_or([is_always_preserved, *(replacement_conditions[old] for old in same), *differ])

    def _make_replacement_condition(self, old: ValueVariable, new: ValueVariable) -> Term:
        """Return the condition that the encoding of `new` may replace that of `old`."""
        bindings = self._bindings
        before, after = self._get_encoding(old), self._get_encoding(new)
        attribute, accepted = bindings.find_literal_encoding(before), FALSE
        if (
            attribute
            and (semantics := bindings.declarations.find_encoding(attribute))
            and bindings.get_rank(old.axes) == bindings.get_rank(new.axes)
        ):
            type = TensorType(
                bindings.get_layout(new).shape,  # type: ignore[arg-type]
                bindings.get_element_type(new.element_type),
                bindings.find_literal_encoding(after),
            )
            accepted = semantics.get_acceptance_condition(type) & (TRUE if type.encoding else after.equals(0))
        is_droppable = make_bool(bool(attribute and bindings.declarations.is_droppable(attribute)))
        return make_or([before.equals(0), before.equals(after), accepted, is_droppable])

    # Attributes

    def make_attribute_condition(self) -> Term:
        """Return a sufficient condition that the attribute contracts and `nofold` are respected."""
        steps = self._execution.instance.instantiated_ops
        source_ops, result_ops = (
            [steps[op] for op in ops if op.has_own_result] for ops in (self._rule.source_ops, self._rule.result_ops)
        )
        preservation_conditions = (
            self._make_propagation_condition(old, name, result_ops)
            for old in source_ops
            for name in old.attributes
            if self._is_preservation_required(old, name)
        )
        allowed = (self._make_allowed_condition(new, name) for new in result_ops for name in new.attributes)
        fresh = make_and(self._make_freshness_condition(old, name) for old in source_ops for name in old.attributes)
        return fresh.implies(
            make_and([*preservation_conditions, *allowed, make_bool(not self._can_bypass_nofold())])
        )

    def _can_bypass_nofold(self) -> bool:
        """Return True if the result pattern may obtain the value of a nofold pad without the pad."""
        bindings, names, generator = (
            self._bindings,
            self._execution.variables_by_value,
            self._execution.vc_generator,
        )
        if not any(is_nofold(event.op) for event in generator.before.trace.entries):
            return False
        source_uses, result_uses = (
            {
                (use, self._strip_casts(names[value]), is_nofold(defining_op))
                for use, (value, _), defining_op in find_live_uses(state.trace.entries)
            }
            for state in (generator.before, generator.after)
        )

        def can_bypass(use: object, name: ValueVariable, pad_use: object, pad: ValueVariable) -> bool:
            if bindings.get_rank(name.axes) != bindings.get_rank(pad.axes) or bindings.get_element_type(
                name.element_type
            ) is not bindings.get_element_type(pad.element_type):
                return False
            # If the source pattern used this tensor too, only the pad's own uses have an obligation.
            earlier = [
                earlier_use
                for earlier_use, old, is_pad in source_uses
                if not is_pad and (old is name or (old, name) in self._replacements)
            ]
            return not earlier or (use == pad_use and use not in earlier)

        pads = [(use, name) for use, name, is_pad in source_uses if is_pad]
        return any(can_bypass(use, name, *pad) for use, name, is_pad in result_uses if not is_pad for pad in pads)

    @property
    def has_declared_values(self) -> bool:
        """Whether an op has an attribute whose contract may depend on any of its dims."""
        steps = self._execution.instance.instantiated_ops.values()
        contracts = (
            contract
            for instantiated_op in steps
            for name in instantiated_op.attributes
            for contract in self._get_contracts(instantiated_op, name)
        )
        return any(contract.has_claim or contract.is_derived for contract in contracts)

    def _get_contracts(self, instantiated_op: InstantiatedOp, name: str) -> list[Contract]:
        is_inherent = name in instantiated_op.op.literal_attributes or name in instantiated_op.op.attributes
        contracts = [] if is_inherent else self._bindings.declarations.get_contracts(name)
        return [contract for contract in contracts if contract.is_applicable_to(instantiated_op.symbolic_op)]

    def _is_preservation_required(self, instantiated_op: InstantiatedOp, name: str) -> bool:
        is_nofold = name == "nofold" and has_trait(instantiated_op.op.name, Trait.NOFOLD)
        return is_nofold or any(contract.must_keep for contract in self._get_contracts(instantiated_op, name))

    def _make_propagation_condition(self, old: InstantiatedOp, name: str, result_ops: list[InstantiatedOp]) -> Term:
        """Return TRUE if the attribute `name` of `old` is preserved or need not be, and else FALSE."""
        assert old.op.result
        if old.op.result in self._execution.result_values:
            return TRUE  # the op is not erased
        origin = self._strip_casts(old.op.result)
        replacing_ops = [
            new
            for new in result_ops
            if new.op.result and (origin, self._strip_casts(new.op.result)) in self._replacements
        ]
        is_replaced = any(origin is replaced for replaced, _ in self._replacements)
        if any(replacing_op.attributes.get(name) is old.attributes[name] for replacing_op in replacing_ops):
            return TRUE
        # If the op folds to an existing value, only nofold must be preserved.
        candidate_ops = replacing_ops if is_replaced else result_ops
        are_casts = all(has_trait(new.op.name, Trait.CAST) and new.op.name != old.op.name for new in candidate_ops)
        return make_bool(name != "nofold" and are_casts)

    def _make_freshness_condition(self, instantiated_op: InstantiatedOp, name: str) -> Term:
        return make_and(
            contract.get_freshness_condition(instantiated_op.symbolic_op)
            for contract in self._get_contracts(instantiated_op, name)
        )

    def _make_allowed_condition(self, new: InstantiatedOp, name: str) -> Term:
        return make_bool(
            not any(contract.must_drop for contract in self._get_contracts(new, name))
        ) & self._make_freshness_condition(new, name)
