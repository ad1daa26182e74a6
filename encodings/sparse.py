"""`#sparse_tensor.encoding`. Its levels have their own grammar, which `.fold` patterns cannot match."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, groupby

from foldcheck.encodings.interfaces import Clause, Encoding, Number, Subject
from foldcheck.semantics.dialects.affine import apply_map
from foldcheck.semantics.smt.integers import INDEX_MAX, make_ceil_div, make_floor_div, make_mod
from foldcheck.semantics.smt.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Term,
    make_and,
    make_int,
    make_ite,
    make_or,
    make_product,
    make_sum,
)
from foldcheck.semantics.values import Index
from foldcheck.syntax import sparse_encoding
from foldcheck.syntax.attribute_parser import AttributeParser
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    AffineExpr,
    AffineMap,
    Attribute,
    DenseElements,
    NumberAttr,
    OpaqueAttr,
    TensorType,
)
from foldcheck.syntax.sparse_encoding import SparseFormat, SparseLevel

_DENSE_FORMATS = ("dense", "batch")
_COMPRESSED_FORMATS = ("compressed", "loose_compressed")


def find_sparse_encoding(attribute: Attribute) -> Encoding | None:
    """Return the semantics of `attribute` if it is a sparse encoding, or else None."""
    if (
        isinstance(attribute, OpaqueAttr)
        and attribute.name == sparse_encoding.SPARSE_ENCODING_NAME
        and attribute.body
    ):
        return SparseEncoding(sparse_encoding.parse_sparse_format(attribute.body, AttributeParser().parse))
    return None


def _classify_coordinate(level: SparseLevel) -> tuple[str, int, int] | None:
    """Return the kind, dim and block size of a coordinate `d`, `d floordiv c` or `d mod c`, or else None."""
    match level.coordinate:
        case AffineExpr(kind="d", value=dim):
            return "d", dim, 0
        case AffineExpr(operands=(AffineExpr(kind="d", value=dim), AffineExpr(kind="constant", value=size))):
            is_block = level.coordinate.kind in ("floordiv", "mod") and size > 0
            return (level.coordinate.kind, dim, size) if is_block else None
    return None


def _parse_number(value: Attribute | None) -> Number | None:
    """Return the value of a number or `#complex.number` attribute, or else None."""
    if isinstance(value, NumberAttr):
        return Number.from_attribute(value)
    if value is None or not (match := re.fullmatch(r"#complex.number<\s*:\s*(\w+)\s(.*?)>.*", str(value))):
        return None
    elements = AttributeParser().parse(f"dense<({match[2]})> : tensor<complex<{match[1]}>>")
    assert isinstance(elements, DenseElements)
    return Number(make_int(elements.get_element(0)), elements.type.element)


def _get_attribute_type(value: Attribute) -> object:
    return number.type if (number := _parse_number(value)) else getattr(value, "type", None)


def _make_at_most(limit: int, conditions: Sequence[Term]) -> Term:
    """Return the condition that at most `limit` of `conditions` are true."""
    if len(conditions) <= 4:  # faster to solve than a sum
        return ~make_or(map(make_and, combinations(conditions, limit + 1)))
    return make_sum(make_ite(condition, ONE, ZERO) for condition in conditions) <= limit


class SparseEncoding(Encoding):
    depends_on_sizes = False

    def __init__(self, format: SparseFormat) -> None:
        self._format, self._levels = format, format.levels
        self._map = AffineMap(format.rank, format.symbol_count, tuple(level.coordinate for level in format.levels))
        self._blocks = [block for level in format.levels if (block := _classify_coordinate(level))]

    # The encoding verifier

    def illegality(self, type: TensorType) -> str | None:
        return next((rule for rule, holds in self._evaluate_verifier_rules(type) if not holds), None)

    def _evaluate_verifier_rules(self, type: TensorType) -> Iterator[tuple[str, object]]:
        """Yield the text of each verifier rule, and whether `type` satisfies it."""
        format, levels = self._format, self._levels
        formats = [level.format for level in levels]
        yield "the rank is that of the map, and not 0", 0 < type.rank == format.rank
        yield (
            "widths are 0, 8, 16, 32 or 64",
            {format.get_width("posWidth"), format.get_width("crdWidth")} <= {0, 8, 16, 32, 64},
        )
        yield "there are no fewer levels than dims", len(levels) >= format.rank
        yield (
            "the map permutes dims or splits them into blocks",
            format.symbol_count or self._is_permutation or self._is_blocked,
        )
        yield "batch levels come first", "batch" not in formats[formats.count("batch") :]
        for level in levels:
            yield (
                "only compressed and singleton levels have properties",
                level.format in (*_COMPRESSED_FORMATS, "singleton") or not level.properties,
            )
            yield "only singleton levels are soa", level.format == "singleton" or "soa" not in level.properties
        previous_format = None
        for is_singleton, run in groupby(levels, lambda level: level.format == "singleton"):
            members = list(run)
            if is_singleton:
                yield "singleton levels follow a compressed level", previous_format in _COMPRESSED_FORMATS
                yield (
                    "singleton levels are all soa, or none is",
                    len({"soa" in level.properties for level in members}) == 1,
                )
            previous_format = members[-1].format
        if "structured" in formats:
            yield "a structured level is the last, below dense ones", set(formats[:-1]) <= {"dense"}
            n, m = levels[-1].sizes
            yield "structured[n, m] has n <= m", n <= m
            sizes = {size for kind, _, size in self._blocks if kind == "mod"}
            yield (
                "blocks have the size m of structured[n, m]",
                len(levels) == format.rank or (self._is_blocked and sizes == {m}),
            )
        for offset, size, stride in filter(None, format.slices):
            yield "a slice has no blocks", len(levels) == format.rank
            yield (
                "a slice has offset >= 0, size > 0 and stride > 0",
                all(n == DYNAMIC or n > 0 for n in (offset + (offset != DYNAMIC), size, stride)),
            )
        for name, value in format.fields.items():
            if name.endswith("Val"):
                yield f"{name} has the element type", _get_attribute_type(value) is type.element
        if implicit := _parse_number(format.fields.get("implicitVal")):
            yield "implicitVal is zero", implicit.is_nonzero is FALSE

    @property
    def _is_permutation(self) -> bool:
        return sorted(self._blocks) == [("d", dim, 0) for dim in range(len(self._levels))]

    @cached_property
    def _uses_by_dim(self) -> dict[int, list[tuple[str, int]]]:
        """The kind and block size of each coordinate, by dim."""
        uses = defaultdict(list)
        for kind, dim, size in self._blocks:
            uses[dim].append((kind, size))
        return uses

    @property
    def _is_blocked(self) -> bool:
        """Whether each dim is used once, or as `floordiv c` and then as `mod c`, with at least one `mod`."""
        for (first, size), *others in self._uses_by_dim.values():
            if first == "mod" or any(first == "d" or other != ("mod", size) for other in others):
                return False
        return len(self._blocks) == len(self._levels) and any(kind == "mod" for kind, _, _ in self._blocks)

    @property
    def _is_injective(self) -> bool:
        """Whether the map is injective. MLIR also accepts maps that omit a dim, or its offset in a block."""
        kinds = [[kind for kind, _ in self._uses_by_dim.get(dim, ())] for dim in range(self._format.rank)]
        return not self._format.symbol_count and all(used in (["d"], ["floordiv", "mod"]) for used in kinds)

    # The claim

    def claim(self, x: Subject) -> Iterator[Clause]:
        if not self._is_injective:
            yield Clause("the map is injective")
            return
        for kind, dim, size in self._blocks:
            if kind == "mod":
                yield Clause.that(
                    f"dim {dim} is a multiple of {size}", make_mod(x.shape[dim], make_int(size)).equals(0)
                )
        for dim, slice in enumerate(self._format.slices):
            if slice and slice[1] != DYNAMIC:
                yield Clause.that(f"dim {dim} has the slice's size, {slice[1]}", x.shape[dim].equals(slice[1]))
        for level_index, level in enumerate(self._levels):
            yield from self._make_level_clauses(x, level_index, level)
        yield from self._make_explicit_value_clauses(x)

    def _get_level_coordinates(self, position: Index) -> Index:
        return Index(apply_map(self._map, position, []))

    def _make_level_clauses(self, x: Subject, level_index: int, level: SparseLevel) -> Iterator[Clause]:
        coordinate_width, position_width = self._format.get_width("crdWidth"), self._format.get_width("posWidth")
        if level.format == "structured":
            yield self._make_structured_clause(x, level_index, *level.sizes)
        if coordinate_width and level.format not in _DENSE_FORMATS:
            yield self._make_coordinate_width_clause(x, level_index, coordinate_width)
        if position_width and level.format in _COMPRESSED_FORMATS:
            fits = self._make_entry_count_bound(x, level_index, (1 << position_width) - 1)
            yield Clause.that(
                f"the number of entries at level {level_index} fits posWidth = {position_width}", fits
            )
        if level.format == "singleton" and "nonunique" not in self._levels[level_index - 1].properties:
            text = f"the nonzeros under one parent share their coordinate at singleton level {level_index}"
            yield self._make_sibling_clause(
                text,
                x,
                level_index,
                lambda i, j: x.get_in_bounds(j).is_nonzero.implies(
                    self._get_level_coordinates(i)[level_index].equals(self._get_level_coordinates(j)[level_index])
                ),
            )

    def _make_structured_clause(self, x: Subject, level_index: int, n: int, m: int) -> Clause:
        """Return the n:m sparsity clause of the level at `level_index`."""
        kind, dim, size = self._blocks[level_index]
        # Another clause ensures that a dim in blocks has no partial group.
        get_element, divide = (
            (x.get_in_bounds, make_floor_div) if (kind, size) == ("mod", m) else (x.__getitem__, make_ceil_div)
        )

        def is_group_sparse(group: Index) -> Term:
            return _make_at_most(
                n, [get_element(group.replace_dim(dim, group[dim] * m + k)).is_nonzero for k in range(m)]
            )

        text = f"each aligned group of {m} along dim {dim} has at most {n} nonzeros"
        return Clause.for_all(text, x.shape.replace_dim(dim, divide(x.shape[dim], make_int(m))), is_group_sparse)

    def _make_coordinate_width_clause(self, x: Subject, level_index: int, width: int) -> Clause:
        """Return the crdWidth clause. It ranges only from the first position whose coordinate overflows."""
        kind, dim, size = self._blocks[level_index]
        first = (size if kind == "floordiv" else 1) << width

        def is_representable(i: Index) -> Term:
            i = i.replace_dim(dim, i[dim] + first)
            fits = make_mod(i[dim], make_int(size)) < first if kind == "mod" else FALSE
            return fits if fits is TRUE else fits | ~x.get_in_bounds(i).is_nonzero

        text = f"each nonzero's coordinate at level {level_index} fits crdWidth = {width}"
        return Clause.for_all(text, x.shape.replace_dim(dim, x.shape[dim] - first), is_representable)

    def _make_sibling_clause(
        self, text: str, x: Subject, depth: int, holds: Callable[[Index, Index], Term]
    ) -> Clause:
        """Return a clause over each nonzero and each position that shares its first `depth` coordinates."""

        def evaluate_pair(pair: Index) -> Term:
            i, j = Index(pair[: len(x.shape)]), Index(pair[len(x.shape) :])
            are_siblings = Index(self._get_level_coordinates(i)[:depth]).equals(
                self._get_level_coordinates(j)[:depth]
            )
            return (are_siblings & x.get_in_bounds(i).is_nonzero).implies(holds(i, j))

        return Clause.for_all(text, (*x.shape, *x.shape), evaluate_pair)

    def _make_entry_count_bound(self, x: Subject, level_index: int, limit: int) -> Term:
        """Return the condition that a compressed level has at most `limit` entries.

        A nonunique level repeats an entry for each entry of the singleton levels below it.
        """
        depth = level_index + 1
        while (
            depth < len(self._levels)
            and "nonunique" in self._levels[depth - 1].properties
            and self._levels[depth].format == "singleton"
        ):
            depth += 1
        max_coordinates = self._get_level_coordinates(Index(size - 1 for size in x.shape))
        extents = [
            make_int(block_size) if kind == "mod" else max_coordinate + 1
            for max_coordinate, (kind, _, block_size) in zip(max_coordinates, self._blocks, strict=True)
        ]
        is_small = (make_product(extents[:depth]) <= limit) | (make_product(x.shape) <= limit)
        if is_small is TRUE or limit >= INDEX_MAX:
            return TRUE
        positions = x.shape.enumerate_positions(x.unroll_limit)
        if positions is None:
            return is_small | (x.make_undecided_integer((self._map, depth), 0, INDEX_MAX) <= limit)
        members = defaultdict(list)
        for position in positions:
            members[self._get_level_coordinates(position)[:depth]].append(x.get_in_bounds(position).is_nonzero)
        return _make_at_most(limit, [make_or(nonzeros) for nonzeros in members.values()])

    def _make_explicit_value_clauses(self, x: Subject) -> Iterator[Clause]:
        """Yield the clause that each stored element equals `explicitVal`, if that field is present."""
        attribute = self._format.fields.get("explicitVal")
        value, text = _parse_number(attribute), f"each stored element is explicitVal = {attribute}"
        if value is None:
            yield from [Clause(text)] if attribute else []
            return

        def is_explicit_value(i: Index) -> Term:
            # NaN equals nothing, not even the NaN given as explicitVal.
            return x.get_in_bounds(i).equals(value) | (
                ~value.equals(value) & ~x.get_in_bounds(i).equals(x.get_in_bounds(i))
            )

        # Dense levels at the end store all of a block that has a nonzero.
        depth = max(
            (
                level_count
                for level_count, level in enumerate(self._levels, 1)
                if level.format not in _DENSE_FORMATS
            ),
            default=0,
        )
        if depth == 0:
            yield Clause.for_all(text, x.shape, is_explicit_value)
        elif depth == len(self._levels):
            yield Clause.for_all(
                text, x.shape, lambda i: x.get_in_bounds(i).is_nonzero.implies(is_explicit_value(i))
            )
        else:
            yield self._make_sibling_clause(text, x, depth, lambda _, j: is_explicit_value(j))
