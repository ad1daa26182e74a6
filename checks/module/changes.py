"""The differences between two modules outside their function bodies, and the members that they affect."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from foldcheck.checks.function_check import ParsedModule, SymbolPath
from foldcheck.checks.module.calls import CallGraph, get_callee
from foldcheck.checks.module.index import Member, find_reachable, get_attributes, index_modules
from foldcheck.checks.module.interfaces import find_external_resource_change, find_interface_change
from foldcheck.checks.results import Result, make_unsupported_result
from foldcheck.encodings.registry import Declarations
from foldcheck.syntax.ir.op_names import MODULE_OP
from foldcheck.syntax.ir.operation import Function


class MemberChange(NamedTuple):
    """A difference that is not known to be correct. `op_name` is that of the member that has it."""

    op_name: str
    description: str

    def make_result(self) -> Result:
        return make_unsupported_result(
            self.op_name, f"cannot check a change outside function bodies: {self.description}"
        )


class ModuleChanges:
    """Pairs the members of `before` and `after` by path, and compares them.

    `is_tool_output` means that an opt tool produced `after` from `before`.
    """

    def __init__(
        self, before: ParsedModule, after: ParsedModule, declarations: Declarations, is_tool_output: bool
    ) -> None:
        self._resource_change = find_external_resource_change(before.module, after.module, is_tool_output)
        self.old, self.new = index_modules(before, after)
        self._declarations = declarations
        self._old_calls, self._new_calls = CallGraph(self.old), CallGraph(self.new)
        self._own_changes: dict[SymbolPath, MemberChange] = {}
        # Changes to the attributes of a container, which all inner members inherit.
        self._container_changes: dict[SymbolPath, MemberChange] = {}
        self._has_changed_declaration = False
        for path, member in self.new.members.items():
            if change := self._compare_member(self.old.members.get(path), member):
                self._own_changes[path] = change
        self._change_sources = self.new.find_dependents(self._own_changes)

    def get_counterpart(self, function: Function) -> Function | None:
        """Return the function of `after` that has the path of `function`."""
        member = self.new.members.get(self.old.paths[function.op])
        return member.function if member else None

    def get_change(self, path: SymbolPath) -> MemberChange | None:
        """Return a change to the member at `path`, or to one that it transitively refers to in `after`."""
        if (source := self._change_sources.get(path)) is None:
            return None
        change = self._own_changes[source]
        if source == path:
            return change
        user, target = (self.new.members[member_path].format_name() for member_path in (path, source))
        return change._replace(description=f"{user} depends on {target}, and {change.description}")

    def is_exported(self, path: SymbolPath) -> bool:
        """Return True if the member at `path` is public, and not in an added or removed private module."""
        for index, other in ((self.old, self.new), (self.new, self.old)):
            unpaired_parents = (path[:length] for length in range(len(path)) if path[:length] not in other.members)
            if path in index.members and all(
                index.members[member_path].is_public for member_path in (path, *unpaired_parents)
            ):
                return True
        return False

    def find_member_changes(self) -> Iterator[tuple[SymbolPath, MemberChange]]:
        """Yield the observable changes that the result of no function of `before` reports."""
        function_scopes = {
            path[:length]
            for path, member in self.old.members.items()
            if member.function and self.is_exported(path)
            for length in range(len(path))
        }
        for path, member in (self.new.members | self.old.members).items():
            if member.function and path in self.old.members:
                continue
            is_paired = path in self.old.members and path in self.new.members
            if is_paired and (change := self.get_change(path)):
                # Functions report a changed attribute of their container, and other members leave that to it.
                is_inherited = change is self._container_changes.get(path[:-1]) and bool(path)
                is_reported = is_inherited or (
                    change is self._container_changes.get(path) and path in function_scopes
                )
                if not is_reported and (member.is_container or self.is_exported(path)):
                    yield path, change
            elif not is_paired and self.is_exported(path) and not _is_trivial_wrapper(member):
                verb = "removes" if path in self.old.members else "adds"
                description = f"`after` {verb} {member.format_name()}, which is not private"
                yield path, MemberChange(member.op.name, description)

    @cached_property
    def changed_bodies(self) -> set[SymbolPath]:
        """The paths of the functions of `before` whose IR differs in `after`, or that `after` lacks."""
        return {
            path
            for path, member in self.old.members.items()
            if member.function
            and (
                path not in self.new.members
                or member.op.compute_fingerprint() != self.new.members[path].op.compute_fingerprint()
            )
        }

    @cached_property
    def has_changed_members(self) -> bool:
        """True if a member was added or removed, or changed outside a function body."""
        return self._has_different_paths or bool(self._own_changes) or self._has_changed_declaration

    @cached_property
    def specializable_paths(self) -> set[SymbolPath]:
        """The private functions that changed, or call one that did, and that each of their callers inlines."""

        def is_specializable(path: SymbolPath) -> bool:
            return (
                all(path in index.members and index.members[path].function for index in (self.old, self.new))
                and not self.is_exported(path)
                and path in self._called_paths
                and self._old_calls.is_always_inlined(path)
                and self._new_calls.is_always_inlined(path)
            )

        if all(member.is_public or not member.function for member in self.old.members.values()):
            return set()
        sources = filter(is_specializable, self.changed_bodies)
        return set(find_reachable(sources, lambda path: filter(is_specializable, self.new.users[path])))

    @cached_property
    def _called_paths(self) -> set[SymbolPath | None]:
        """The targets of the direct calls in `before`."""
        return {
            self.old.resolve(callee, member)
            for member in self.old.members.values()
            for op in member.own_op.walk()
            if (callee := get_callee(op))
        }

    def find_specializable_callees(self, path: SymbolPath) -> list[SymbolPath]:
        """Return the `specializable_paths` that `path` calls in `after`, directly or through them."""
        if not self.specializable_paths or path not in self.new.members:
            return []

        def get_callees(caller: SymbolPath) -> list[SymbolPath]:
            # A private function that is added, or has a new signature, has no verdict that covers its calls.
            return [
                member_path
                for member_path in self.new.get_targets(caller)
                if member_path in self.specializable_paths or self._lacks_verdict(member_path)
            ]

        return [
            member_path
            for member_path in find_reachable([path], get_callees)
            if member_path != path and member_path in self.specializable_paths
        ]

    def _lacks_verdict(self, path: SymbolPath) -> bool:
        function, old = self.new.members[path].function, self.old.members.get(path)
        return function is not None and not (old and old.function and old.function.type is function.type)

    def _compare_member(self, old: Member | None, new: Member) -> MemberChange | None:
        path, op_name = new.path, new.op.name
        change = self._container_changes.get(path[:-1])
        description = find_interface_change(old, new, self._declarations) if old or new.function else None
        if not path:  # any op may depend on an external resource, as on an attribute of the root module
            description = description or self._resource_change
        if description and not change:
            change = MemberChange(op_name, description)
        if change and new.is_container:
            self._container_changes[path] = change
        if change:
            return change
        if self._lacks_verdict(path) and not self._new_calls.is_always_inlined(path):
            return MemberChange(
                op_name, f"{new.format_name()} is new or has a new signature, and is not always inlined"
            )
        if old is None:
            return None
        if not new.function and old.get_content_fingerprint() != new.get_content_fingerprint():
            subject = (
                f"the ops directly in {new.format_name()} change"
                if new.is_container
                else f"{new.format_name()} changes"
            )
            return MemberChange(op_name, subject)
        if new.op.is_function and not new.function:
            # Calls to a declaration match only if it has equal attributes, and these differences are correct.
            self._has_changed_declaration |= new.op.attributes != old.op.attributes
            new.op.attributes = old.op.attributes
        if self._has_different_paths:
            for reference, target in sorted(self.new.references[path].items(), key=str):
                if self.old.references[path].get(reference, target) != target:
                    return MemberChange(
                        op_name, f"{reference} in {new.format_name()} no longer resolves to the same symbol"
                    )
        return None

    @cached_property
    def _has_different_paths(self) -> bool:
        return self.old.members.keys() != self.new.members.keys()


def _is_trivial_wrapper(member: Member) -> bool:
    """Return True for an unnamed module that has only members, which are compared one by one."""
    op = member.own_op
    return member.is_container and op.name == MODULE_OP and not get_attributes(op) and not any(op.iter_children())
