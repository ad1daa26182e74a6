"""Which private functions are used only by calls that get inlined, and may be specialized to those calls."""

from collections.abc import Iterator
from functools import cached_property

from foldcheck.checks.function_check import SymbolPath
from foldcheck.checks.module.index import Member, ModuleIndex
from foldcheck.semantics.function_attributes import has_copied_argument, is_interposable
from foldcheck.semantics.op_definition import OP_DEFINITIONS, has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.syntax.ir.attributes import SymbolRef
from foldcheck.syntax.ir.operation import Operation, find_references


def get_callee(op: Operation) -> SymbolRef | None:
    """Return the callee of `op` if it is a direct call that the interpreter can inline."""
    callee = op.attributes.get("callee") if has_trait(op, Trait.CALL) else None
    return callee if isinstance(callee, SymbolRef) and OP_DEFINITIONS[op.name].has_semantics_for(op) else None


class CallGraph:
    """Predicts from the IR alone which functions of one module the interpreter inlines."""

    def __init__(self, index: ModuleIndex) -> None:
        self._index = index
        self._escaping_targets: dict[SymbolPath, set[SymbolPath | None]] = {}  # by user

    def is_always_inlined(self, path: SymbolPath) -> bool:
        """Return True if each use of the function at `path` is a call that gets inlined."""
        member, users = self._index.members[path], self._index.users[path]
        if not users:
            return True
        if not _has_single_block(member) or has_copied_argument(member.op) or path in self._recursive_paths:
            return False
        if is_interposable(member.op):
            return False
        return not any(path in self._get_escaping_targets(user) for user in users)

    def _get_escaping_targets(self, path: SymbolPath) -> set[SymbolPath | None]:
        if path not in self._escaping_targets:
            user = self._index.members[path]
            references = (
                _find_escaping_references(user.op) if _has_single_block(user) else user.own_op.collect_references()
            )
            self._escaping_targets[path] = {self._index.resolve(reference, user) for reference in references}
        return self._escaping_targets[path]

    @cached_property
    def _recursive_paths(self) -> set[SymbolPath]:
        """The members that are on a cycle of references, or between two cycles."""
        index, remaining = self._index, set(self._index.members)
        targets = {path: index.get_targets(path) for path in index.members}
        for predecessors, successors in ((index.users, targets), (targets, index.users)):
            degrees = {path: sum(other in remaining for other in predecessors[path]) for path in remaining}
            queue = [path for path, degree in degrees.items() if not degree]
            for path in queue:
                remaining.remove(path)
                for successor in filter(remaining.__contains__, successors[path]):
                    degrees[successor] -= 1
                    if not degrees[successor]:
                        queue.append(successor)
        return remaining


def _has_single_block(member: Member) -> bool:
    return member.function is not None and not member.op.parse_error and len(member.function.body) == 1


def _find_escaping_references(op: Operation) -> Iterator[SymbolRef]:
    """Yield the references in the function or interpreted op `op`, except the callees of inlined calls."""
    for name, value in op.attributes.items():
        if name != "callee" or not get_callee(op):
            yield from find_references(value)
    arguments = [value for region in op.regions for block in region for value in block.arguments]
    for type in {value.type for value in op.results + arguments}:
        yield from find_references(type)
    for child in op.iter_children():
        is_interpreted = child.name in OP_DEFINITIONS and OP_DEFINITIONS[child.name].has_semantics_for(child)
        yield from _find_escaping_references(child) if is_interpreted else child.collect_references()
