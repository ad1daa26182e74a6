"""The members of one module, and which of them refer to which."""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from foldcheck.checks.function_check import ParsedModule, SymbolPath
from foldcheck.syntax.ir.attributes import Attribute, StringAttr, SymbolRef, format_identifier
from foldcheck.syntax.ir.op_names import MODULE_OP
from foldcheck.syntax.ir.operation import Block, Function, Operation

_SCRIPT_PREFIX = "transform."
_PUBLIC_VISIBILITY = StringAttr("public")


def is_script(op: Operation) -> bool:
    """Return True if `op` belongs to a transform script, which is not part of the program."""
    return op.name.startswith(_SCRIPT_PREFIX)


def get_attributes(op: Operation) -> dict[str, Attribute]:
    """Return the attributes of `op`, without a default visibility and the markers of a transform script."""
    return {
        name: value
        for name, value in op.attributes.items()
        if not (op.name == MODULE_OP and name.startswith(_SCRIPT_PREFIX))
        and (name, value) != ("sym_visibility", _PUBLIC_VISIBILITY)
    }


def _is_excluded(op: Operation) -> bool:
    """Return True for a script, and for a module without attributes that has nothing but scripts."""
    if op.name != MODULE_OP:
        return is_script(op)
    has_attributes = bool(get_attributes(op).keys() - {"sym_name"})
    is_script_module = any(name.startswith(_SCRIPT_PREFIX) for name in op.attributes)
    return not has_attributes and (is_script_module or not op.symbol) and all(map(_is_excluded, op.iter_children()))


def _is_public(op: Operation) -> bool:
    return op.attributes.get("sym_visibility") not in (StringAttr("private"), StringAttr("nested"))


def _is_container(op: Operation) -> bool:
    return op.name == MODULE_OP or (
        not op.is_function and any(inner.symbol for child in op.iter_children() for inner in child.walk())
    )


class Member(NamedTuple):
    """A symbol, or a container of symbols such as a module. `function` is set if it has a body.

    The `own_op` of a container is a copy without the members in it. That of any other member is `op`.
    """

    op: Operation
    own_op: Operation
    path: SymbolPath
    region_index: int
    function: Function | None

    @property
    def is_container(self) -> bool:
        return self.own_op is not self.op

    @property
    def is_public(self) -> bool:
        return _is_public(self.op)

    def format_name(self) -> str:
        """Return the name of this member for a message."""
        if self.op.symbol:
            return f"@{format_identifier(self.op.symbol)}"
        return "the module" if self.op.name == MODULE_OP else self.op.name

    def get_content_fingerprint(self) -> Hashable:
        """Return the fingerprint of `own_op` without its attributes."""
        op = copy.copy(self.own_op)
        op.attributes = {}
        return op.compute_fingerprint()


def _copy_without_members(container: Operation) -> Operation:
    """Return a copy of `container` with only those ops whose order can matter."""

    def copy_block(original: Block, ops: Iterable[Operation]) -> Block:
        block = Block(original.arguments, original.label)
        for op in ops:
            if is_script(op) or op.name == MODULE_OP or (op.symbol and not op.operands and not op.results):
                continue
            if _is_container(op):
                operands, op = op.operands + op.collect_captures(), copy.copy(op)
                op.operands, op.regions = operands, []
            block.operations.append(op)
        return block

    result = copy.copy(container)
    if container.name == MODULE_OP:  # the custom form of an empty module has no block
        result.regions = [[copy_block(Block(), container.iter_children())]]
    else:
        result.regions = [[copy_block(block, block.operations) for block in region] for region in container.regions]
    return result


class ModuleIndex:
    """The members of `program` at or below `root`, by their paths from `root`. A parent precedes its children."""

    def __init__(self, program: ParsedModule, root: Operation) -> None:
        self.program = program
        self.members: dict[SymbolPath, Member] = {}
        self._functions = {function.op: function for function in program.functions.values()}
        self._add_member(root, (), 0)
        self.paths = {member.op: path for path, member in self.members.items()}

    def _add_member(self, op: Operation, path: SymbolPath, region_index: int) -> None:
        own_op = _copy_without_members(op) if _is_container(op) else op
        self.members[path] = Member(op, own_op, path, region_index, self._functions.get(op))
        unnamed_counts: Counter[str] = Counter()
        for index, region in enumerate(op.regions if own_op is not op else ()):
            for child in (child for block in region for child in block.operations if not _is_excluded(child)):
                if child.symbol:
                    self._add_member(child, (*path, f"@{child.symbol}"), index)
                elif _is_container(child):
                    # Removing unused symbols may empty a module, which must not renumber the others.
                    prefix = "#" if any(map(_is_public, child.iter_children())) else "#private"
                    self._add_member(child, (*path, f"{prefix}{unnamed_counts[prefix]}"), index)
                    unnamed_counts[prefix] += 1

    def resolve(self, reference: SymbolRef, user: Member) -> SymbolPath | None:
        """Return the path of the member that `reference` names in `user`, looking in the innermost scope first."""
        suffix = tuple(f"@{name}" for name in reference.path)
        scopes = (user.path[:length] for length in range(len(user.path) + user.is_container - 1, -1, -1))
        return next((scope + suffix for scope in scopes if scope + suffix in self.members), None)

    @cached_property
    def references(self) -> dict[SymbolPath, dict[SymbolRef, SymbolPath | None]]:
        """For each member, the target of each of its symbol references."""
        return {
            path: {reference: self.resolve(reference, member) for reference in member.own_op.collect_references()}
            for path, member in self.members.items()
        }

    @cached_property
    def users(self) -> dict[SymbolPath, list[SymbolPath]]:
        """For each member, those that refer to it."""
        users = defaultdict(list)
        for path, references in self.references.items():
            for target in set(references.values()):
                if target is not None:
                    users[target].append(path)
        return users

    def get_targets(self, path: SymbolPath) -> list[SymbolPath]:
        """Return the members that the member at `path` refers to."""
        return sorted({target for target in self.references[path].values() if target is not None})

    def find_dependents(self, sources: Iterable[SymbolPath]) -> dict[SymbolPath, SymbolPath]:
        """Map `sources`, and each member that transitively refers to one, to such a source."""
        return find_reachable(sources, lambda path: self.users[path])


def find_reachable(
    sources: Iterable[SymbolPath], get_successors: Callable[[SymbolPath], Iterable[SymbolPath]]
) -> dict[SymbolPath, SymbolPath]:
    """Map `sources`, and each path that is reachable from them, to its nearest source."""
    origins = {path: path for path in sources}
    queue = list(origins)
    for path in queue:
        for successor in get_successors(path):
            if successor not in origins:
                origins[successor] = origins[path]
                queue.append(successor)
    return origins


def _get_roots(module: Operation) -> Iterator[Operation]:
    """Yield `module`, and each module that it trivially wraps."""
    yield module
    children = [op for op in module.iter_children() if not _is_excluded(op)]
    if not get_attributes(module) and [op.name for op in children] == [MODULE_OP]:
        yield from _get_roots(children[0])


def _add_wrapper(module: Operation) -> Operation:
    """Return `module`, in a module without attributes if it has any."""
    if not get_attributes(module):
        return module
    wrapper, block = Operation(MODULE_OP, module.line), Block()
    wrapper.regions, block.operations = [[block]], [module]
    return wrapper


def index_modules(before: ParsedModule, after: ParsedModule) -> tuple[ModuleIndex, ModuleIndex]:
    """Index both programs, from the roots under which most of their paths match.

    A parser adds a module around several top-level ops, so only one side may have that wrapper.
    """
    old_indexes, new_indexes = (
        [ModuleIndex(program, root) for root in _get_roots(_add_wrapper(program.module))]
        for program in (before, after)
    )

    def score_pair(pair: tuple[ModuleIndex, ModuleIndex]) -> tuple[int, int]:
        old_paths, new_paths = (index.members.keys() for index in pair)
        return sum(path[-1][0] == "@" for path in old_paths & new_paths if path), -len(old_paths ^ new_paths)

    return max(((old, new) for old in old_indexes for new in new_indexes), key=score_pair)
