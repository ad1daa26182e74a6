"""The declarations of encodings, attributes and ops that extend upstream MLIR's semantics in a run.

The user's files take precedence, then the built-in declarations, then those of installed plugins. The last two are
loaded only when an input needs them.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
lazy from importlib.metadata import entry_points

from foldcheck.encodings.interfaces import Contract, Encoding, EncodingFinder, Subject
from foldcheck.encodings.memoized_indexing_maps import CACHED_MAPS, CachedMapsContract
from foldcheck.semantics.smt.terms import Term, make_and
from foldcheck.syntax.ir.attributes import Attribute, OpaqueAttr, TensorType, Type
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Operation
lazy from foldcheck.encodings import sparse
lazy from foldcheck.encodings.attribute_contracts import DeclaredContract
lazy from foldcheck.encodings.declaration_file import FoldFile
lazy from foldcheck.encodings.declared_encodings import DeclaredEncoding, EncodingDeclaration
lazy from foldcheck.encodings.declared_ops import DeclaredSemantics, OpDeclaration

ENTRY_POINT_GROUP = "foldcheck.declarations"
BUILT_IN_FILES = {
    "#stablehlo": "stablehlo.fold",
    "#mhlo": "stablehlo.fold",
    "#iree_encoding": "iree.fold",
    "#ttg": "triton.fold",
}


class DeclarationLibrary:
    """The declarations of some `.fold` files and Python functions."""

    def __init__(self, sources: Iterable[Path | EncodingFinder] = ()) -> None:
        self.finders: list[EncodingFinder] = []
        self.encodings: list[EncodingDeclaration] = []
        self.ops: list[OpDeclaration] = []
        self.contracts: list[Contract] = []
        for source in sources:
            if isinstance(source, Path):
                self._load_file(source)
            else:
                self.finders.append(source)

    def _load_file(self, path: Path) -> None:
        file = FoldFile(path)
        with file.locate_errors():
            for node in file.declarations:
                if node.data == "encoding":
                    self.encodings.append(EncodingDeclaration(file, node))
                elif node.data == "op":
                    self.ops.append(OpDeclaration(file, node))
                elif node.data == "attribute":
                    self.contracts.append(DeclaredContract(file, node))


@cache
def load_built_in_library(dialect: str) -> DeclarationLibrary:
    """Return the built-in declarations for `dialect`, such as "#stablehlo". They may be empty."""
    if dialect == "#sparse_tensor":
        return DeclarationLibrary([sparse.find_sparse_encoding])
    return DeclarationLibrary(
        [Path(__file__).with_name(BUILT_IN_FILES[dialect])] if dialect in BUILT_IN_FILES else []
    )


@cache
def load_plugins() -> DeclarationLibrary:
    """Return the declarations of all installed plugins."""
    sources: list[Path | EncodingFinder] = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP)):
        try:
            source = entry.load()
        except Exception as error:
            raise InputError(f"the plugin {entry.value} failed to load: {error!r}") from None
        if not callable(source) and not isinstance(source, os.PathLike):
            raise InputError(
                f"expected the plugin {entry.value} to be a function or the Path of a .fold file, "
                f"got  {type(source).__name__}"
            )
        sources.append(source if callable(source) else Path(source))
    return DeclarationLibrary(sources)


def get_encoding_name(attribute: Attribute) -> str:
    return attribute.name if isinstance(attribute, OpaqueAttr) else str(attribute)


class Declarations:
    """Looks up the declarations of a run. `droppable` lists encodings by name or full text; None means all."""

    def __init__(
        self,
        files: Iterable[Path] = (),
        keep: Sequence[str] = (),
        drop: Sequence[str] = (),
        droppable: Sequence[str] | None = (),
    ) -> None:
        if conflicts := set(keep) & set(drop):
            raise InputError(f"the attribute {min(conflicts)} cannot be both kept and dropped")
        self.user_library = DeclarationLibrary(files)
        self.user_library.contracts += [
            Contract(name, name in keep, name in drop) for name in dict.fromkeys((*keep, *drop))
        ]
        self._droppable = droppable
        self._encodings: dict[Attribute, Encoding | None] = {}
        self._violated_rules: dict[TensorType, str | None] = {}

    def _iter_libraries(self, dialect: str = "") -> Iterator[DeclarationLibrary]:
        yield self.user_library
        yield load_built_in_library(dialect)
        yield load_plugins()

    # Encodings

    def find_encoding(self, attribute: Attribute) -> Encoding | None:
        """Return the semantics of `attribute` from the first library that declares it, or None."""
        if attribute not in self._encodings:
            candidates = (
                encoding
                for library in self._iter_libraries(
                    attribute.name.partition(".")[0] if isinstance(attribute, OpaqueAttr) else ""
                )
                for encoding in (
                    *(declaration.match_attribute(attribute, self) for declaration in library.encodings),
                    *(finder(attribute) for finder in library.finders),
                )
            )
            self._encodings[attribute] = next(filter(None, candidates), None)
        return self._encodings[attribute]

    def find_violated_rule(self, type: TensorType) -> str | None:
        """Return the rule of its encoding's verifier that `type` violates, or None."""
        if type not in self._violated_rules:
            encoding = self.find_encoding(type.encoding) if type.encoding else None
            self._violated_rules[type] = encoding.illegality(type) if encoding else None
        return self._violated_rules[type]

    def is_droppable(self, attribute: Attribute) -> bool:
        if self._droppable is None or {get_encoding_name(attribute), str(attribute)} & set(self._droppable):
            return True
        encoding = self.find_encoding(attribute)
        return bool(encoding and encoding.is_droppable)

    # For encodings that contain other encodings

    def is_legal(self, attribute: Attribute, type: Type) -> bool:
        return isinstance(type, TensorType) and not self.find_violated_rule(
            TensorType(type.shape, type.element, attribute)
        )

    def make_claim_condition(self, attribute: Attribute, x: Subject) -> Term:
        """Return the condition that `x` satisfies the claim of the encoding `attribute`."""
        encoding = self.find_encoding(attribute)
        if encoding is None:
            return x.undecided(attribute)
        parts = []
        for index, (_, predicate) in enumerate(encoding.claim(x)):
            positions = predicate.shape.enumerate_positions(x.unroll_limit) if predicate else None
            parts.append(
                make_and(map(predicate.instantiate_at, positions))
                if predicate and positions
                else x.undecided((attribute, index))
            )
        return make_and(parts)

    def get_property(self, attribute: Attribute, name: str, type: Type) -> Term | None:
        """Return the value of the `let` called `name` in the declaration of `attribute`, or None."""
        encoding = self.find_encoding(attribute)
        return encoding.get_property(name, type) if isinstance(encoding, DeclaredEncoding) else None

    # Ops and attributes

    def _find_op_declarations(self, op: Operation) -> Iterator[OpDeclaration]:
        return (
            declaration
            for library in self._iter_libraries()
            for declaration in library.ops
            if declaration.name == op.name
        )

    def is_pure(self, op: Operation) -> bool:
        return any(declaration.is_pure for declaration in self._find_op_declarations(op))

    def get_op_semantics(self, op: Operation) -> DeclaredSemantics | None:
        """Return the function that interprets `op`, or None if no declaration defines one."""
        return next(
            filter(None, (declaration.get_semantics(op) for declaration in self._find_op_declarations(op))), None
        )

    def has_user_contract(self, name: str) -> bool:
        return any(contract.name == name for contract in self.user_library.contracts)

    def get_contracts(self, name: str) -> list[Contract]:
        """Return the contracts of the attribute `name`. The user's override all others."""
        if name == CACHED_MAPS and not self.has_user_contract(name):
            return [CachedMapsContract()]
        library = self.user_library if self.has_user_contract(name) else load_plugins()
        return [contract for contract in library.contracts if contract.name == name]
