"""The state that all checks of one run share."""

from collections.abc import Hashable
from pathlib import Path

from foldcheck.checks.refinement.vc_generator import FunctionPair
from foldcheck.checks.settings import Settings
from foldcheck.checks.side_effects import PurityAnalysis
from foldcheck.encodings.memoized_indexing_maps import CACHED_MAPS
from foldcheck.encodings.registry import Declarations
from foldcheck.semantics.data_layout import get_layout_index_width
from foldcheck.syntax.ir.operation import Function, Operation
lazy from foldcheck.checks.encoding_satisfiability import check_claim_satisfiable


class Context:
    """The settings, declarations and purity analysis of a run. Raises InputError for an invalid declaration."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        droppable = None if settings.allow_encoding_loss else settings.droppable_encodings
        files = dict.fromkeys(map(Path, settings.load))
        self.declarations = Declarations(files, settings.keep_attr, settings.drop_attr, droppable)
        self.is_pure = PurityAnalysis(self.declarations.is_pure)
        self.get_op_semantics = self.declarations.get_op_semantics
        if self.declarations.user_library.encodings:
            for declaration in self.declarations.user_library.encodings:
                check_claim_satisfiable(declaration, self.declarations)

    def try_make_pair(self, before: Function, after: Function | None) -> FunctionPair | None:
        """Return the pair to compare, or None if `after` is missing or its type differs from that of `before`."""
        return self.make_pair(before, after) if after and after.type is before.type else None

    def make_pair(self, before: Function, after: Function) -> FunctionPair:
        """Return the pair with this run's semantic options."""
        return FunctionPair(
            before,
            after,
            self,
            self.declarations,
            index_width=get_layout_index_width(before) or self.settings.index_bitwidth,
            assume_no_poison=self.settings.assume_no_poison,
        )

    def get_significant_attributes(self, op: Operation) -> Hashable:
        """Return the attributes that may affect the uninterpreted `op`. An attribute with a contract does not."""
        return frozenset(
            item for item in op.attributes.items() if item[0] != CACHED_MAPS and not self._has_contract(op, item[0])
        )

    def _has_contract(self, op: Operation, name: str) -> bool:
        is_candidate = name not in op.properties and self.declarations.has_user_contract(name)
        return is_candidate and any(
            contract.is_applicable_to(op) for contract in self.declarations.get_contracts(name)
        )
