"""The results for two modules: one for each function, and one for each other member that changed."""

from collections.abc import Iterator

from foldcheck.checks import watchdog
from foldcheck.checks.context import Context
from foldcheck.checks.function_check import (
    ParsedModule,
    SymbolPath,
    attach_location,
    check_function,
    validate_function,
)
from foldcheck.checks.module.calls import get_callee
from foldcheck.checks.module.changes import ModuleChanges
from foldcheck.checks.module.patching import has_same_outcome, patch_attributes
from foldcheck.checks.results import Kind, Result, Verdict, make_unsupported_result
from foldcheck.semantics.verifier import list_with_callees
from foldcheck.syntax.ir.attributes import UNIT
from foldcheck.syntax.ir.operation import Function
lazy from foldcheck.checks.module.elided import ElidedConstants

_UNPROVED_VERDICTS = (Verdict.REFUTED, Verdict.UNKNOWN, Verdict.UNSUPPORTED, Verdict.BOUNDED)


class ModuleChecker:
    """Checks that the module `after` refines `before`.

    `is_tool_output` is False for two given files. `has_elided_data` means that those may omit constant data.
    """

    def __init__(
        self,
        before: ParsedModule,
        after: ParsedModule,
        context: Context,
        has_elided_data: bool = False,
        *,
        is_tool_output: bool = True,
    ) -> None:
        self.changes = ModuleChanges(before, after, context.declarations, is_tool_output)
        self.is_verified_by_tool = after.is_verified_by_tool
        self._before, self._after, self._context = before, after, context
        assume_equal = context.settings.assume_elided_equal
        self._elided_constants = ElidedConstants(self.changes, assume_equal) if has_elided_data else None
        self._body_results: dict[tuple[SymbolPath, bool], Result | None] = {}

    @property
    def functions(self) -> list[Function]:
        """The functions of `before`, without those of transform scripts."""
        return [member.function for member in self.changes.old.members.values() if member.function]

    def may_differ(self, function: Function) -> bool:
        """Return True if `function` changed, or depends on a change for which no other result accounts."""
        path = self.changes.old.paths[function.op]
        return self._is_changed(path) or bool(self.changes.find_specializable_callees(path))

    def is_unchanged(self, function: Function) -> bool:
        """Return True if `function` needs no check. This may check the private functions that it calls."""
        path = self.changes.old.paths[function.op]
        return not self._is_changed(path) and not self._find_specialized_callees(path)

    def check_function(self, function: Function) -> Result | None:
        """Return the result for `function`, or None if it is checked through its callers."""
        path = self.changes.old.paths[function.op]
        # A cross-check repeats this call under other conditions, so it must not return a stored result.
        result = self._body_results[path, self.is_verified_by_tool] = self._check_body(path)
        change = self.changes.get_change(path)
        if result and (result.verdict is Verdict.ERROR or result.kind is Kind.INVALID_IR):
            return result
        if not self.changes.is_exported(path) and not self.changes.get_counterpart(function):
            return None
        if change and (result.verdict is not Verdict.REFUTED if result else self.changes.is_exported(path)):
            result = attach_location(change.make_result(), function, self._before)
        elif result and change:
            result = result._replace(holds_with=())
        elif result and (result.verdict is Verdict.PROVED or result.holds_with):
            result = self._require_inlining(path, function, result)
        is_checked_by_callers = (
            result and result.verdict in _UNPROVED_VERDICTS and path in self.changes.specializable_paths
        )
        return None if is_checked_by_callers else result

    def check_other_members(self) -> Iterator[Result]:
        """Yield a result for each member that is not a function of `before`, and is not known to be preserved."""
        old_members, new_members = self.changes.old.members, self.changes.new.members
        results = {path: change.make_result() for path, change in self.changes.find_member_changes()}
        for path, member in new_members.items():
            if member.function and path not in old_members:
                validation_result = validate_function(member.function, self._after, self._context, is_before=False)
                if (
                    validation_result
                    and validation_result.verdict is not Verdict.UNSUPPORTED
                    and not self.is_verified_by_tool
                ):
                    results[path] = validation_result
            elif self._elided_constants and not member.function and path not in results:
                is_observable = path in old_members and (member.is_container or self.changes.is_exported(path))
                if is_observable and (elided_result := self._elided_constants.get_member_result(path)):
                    results[path] = elided_result
        for path, result in results.items():
            line = result.line or old_members.get(path, old_members[()]).op.line
            name = (old_members.get(path) or new_members[path]).op.symbol or ""
            yield result._replace(file=result.file or self._before.file, line=line, name=name)

    def _is_changed(self, path: SymbolPath) -> bool:
        return path in self.changes.changed_bodies or self.changes.get_change(path) is not None

    def _get_body_result(self, path: SymbolPath) -> Result | None:
        """Return the verdict for all inputs, assuming that callees which remain calls keep their semantics."""
        key = path, self.is_verified_by_tool
        if key not in self._body_results:
            self._body_results[key] = self._check_body(path)
        return self._body_results[key]

    def _check_body(self, path: SymbolPath) -> Result | None:
        function = self.changes.old.members[path].function
        assert function
        counterpart = self.changes.get_counterpart(function)
        functions = {function.path: counterpart} if counterpart else {}
        after = self._after._replace(functions=functions, is_verified_by_tool=self.is_verified_by_tool)

        def run_check() -> Result | None:
            watchdog.reset_timer()  # one result may take several checks
            return check_function(function, self._before, after, self._context)

        return self._elided_constants.check_function(path, run_check) if self._elided_constants else run_check()

    def _find_specialized_callees(self, path: SymbolPath) -> list[SymbolPath]:
        """Return the specializable callees of `path`, or none if they are all correct for every input."""
        callees = self.changes.find_specializable_callees(path)
        changed_callees = (
            callee for callee in callees if self._elided_constants or callee in self.changes.changed_bodies
        )
        results = map(self._get_body_result, changed_callees)
        return [] if all(result and result.verdict is Verdict.PROVED for result in results) else callees

    def _require_inlining(self, path: SymbolPath, function: Function, result: Result) -> Result:
        """Return `result` if its proof does not assume that a specialized callee preserves its semantics."""
        index, counterpart = self.changes.new, self.changes.get_counterpart(function)
        callees = set(self._find_specialized_callees(path))
        if not callees or not counterpart:
            return result
        # With an attribute that `before` lacks, a call that is not inlined matches none there.
        patch = {
            op: {"specialized_callee": UNIT}
            for caller in list_with_callees(counterpart)
            if caller.op in index.paths
            for op in caller.op.walk()
            if (callee := get_callee(op))
            and index.resolve(callee, index.members[index.paths[caller.op]]) in callees
        }
        with patch_attributes(patch):
            inlined_result = self._check_body(path)
        if has_same_outcome(result, inlined_result):
            return result
        if result.verdict is not Verdict.PROVED:
            return result._replace(holds_with=())
        names = ", ".join(index.members[callee].format_name() for callee in sorted(callees))
        message = f"cannot inline each call to {names}, which `after` does not preserve for every input"
        return attach_location(make_unsupported_result("func.call", message), function, self._before)
