"""Constants whose data two given files omit. They are equal only under `--assume-elided-equal`."""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterator
from functools import partial

from foldcheck.checks.function_check import SymbolPath
from foldcheck.checks.module.changes import ModuleChanges
from foldcheck.checks.module.index import Member, ModuleIndex, find_reachable
from foldcheck.checks.module.patching import Patch, has_same_outcome, patch_attributes
from foldcheck.checks.results import Result, Verdict
from foldcheck.syntax.ir.attributes import Type
from foldcheck.syntax.ir.operation import Operation
from foldcheck.syntax.resources import ELIDED, has_elided_data, rename_elided_constants

_ASSUME_EQUAL_OPTION = "--assume-elided-equal"
_PASSING_VERDICTS = (Verdict.PROVED, Verdict.BOUNDED)


class ElidedConstants:
    """Assigns a name to each elided constant of both modules."""

    def __init__(self, changes: ModuleChanges, assume_equal: bool) -> None:
        self._changes, self._assume_equal = changes, assume_equal
        old_keys, new_keys = (set(_find_keys(index)) for index in (changes.old, changes.new))
        common_keys = (old_keys & new_keys) - {ELIDED}
        self._old_patches = _make_patches(changes.old, common_keys, "")
        self._equal_patches = _make_patches(changes.new, common_keys, "")
        self._distinct_patches = _make_patches(changes.new, common_keys, ".after")
        members = () if assume_equal else changes.new.members.values()
        self._dependents = changes.new.find_dependents(
            member.path for member in filter(_has_uninterpreted_data, members)
        )

    def get_member_result(self, path: SymbolPath) -> Result | None:
        """Return `unknown` if the member at `path` depends on elided data that no function check compares."""
        if path not in self._dependents:
            return None
        return _make_unknown_result(
            f"the elided data in {self._changes.new.members[self._dependents[path]].format_name()}"
        )

    def check_function(self, path: SymbolPath, run_check: Callable[[], Result | None]) -> Result | None:
        """Return the result of `run_check` on the function at `path`, with all elided constants distinct."""
        old_patch = _merge_patches(self._changes.old, self._old_patches, path)
        with patch_attributes(old_patch | _merge_patches(self._changes.new, self._equal_patches, path)):
            assumed_result = run_check()
        if (
            not assumed_result
            or self._assume_equal
            or not (assumed_result.verdict in _PASSING_VERDICTS or assumed_result.holds_with)
        ):
            return assumed_result
        failure = self.get_member_result(path)
        if not failure and (new_patch := _merge_patches(self._changes.new, self._distinct_patches, path)):
            with patch_attributes(old_patch | new_patch):
                distinct_result = run_check()
            if not has_same_outcome(assumed_result, distinct_result):
                failure = _make_unknown_result("an elided constant")
        if not failure:
            return assumed_result
        if assumed_result.verdict not in _PASSING_VERDICTS:
            return assumed_result._replace(holds_with=(*assumed_result.holds_with, _ASSUME_EQUAL_OPTION))
        holds_with = failure.holds_with if assumed_result.verdict is Verdict.PROVED else ()
        return assumed_result._replace(verdict=failure.verdict, message=failure.message, holds_with=holds_with)


def _make_unknown_result(subject: str) -> Result:
    message = f"it depends on {subject}, which may differ between `before` and `after`"
    return Result(Verdict.UNKNOWN, message, holds_with=(_ASSUME_EQUAL_OPTION,))


def _has_uninterpreted_data(member: Member) -> bool:
    """Return True if `member` has elided data in a type, or anywhere outside a function body."""
    attributes = member.own_op.collect_attributes()
    if member.function:  # the patches cover the other attributes of the body
        types = {part for attribute in attributes for part in attribute.walk() if isinstance(part, Type)}
        attributes = {*member.op.attributes.values(), *types}
    return any(map(has_elided_data, attributes))


def _walk_bodies(index: ModuleIndex) -> Iterator[tuple[SymbolPath, Operation]]:
    for path, member in index.members.items():
        if member.function:
            yield from ((path, op) for child in member.op.iter_children() for op in child.walk())


def _find_keys(index: ModuleIndex) -> list[str]:
    keys: list[str] = []

    def record_key(key: str) -> str:
        keys.append(key)
        return key

    for _, op in _walk_bodies(index):
        for value in op.attributes.values():
            rename_elided_constants(value, record_key)
    return keys


def _make_patches(index: ModuleIndex, common_keys: Container[str], suffix: str) -> dict[SymbolPath, Patch]:
    """Return, for each function, a patch that names its elided constants after their positions.

    A position is the function, the kind of op, and the count of such constants that precede it. A resource
    key that both files have is used in place of the position.
    """
    patches: dict[SymbolPath, Patch] = {}
    counts: Counter[Hashable] = Counter()
    names: dict[str, str] = {}

    def make_name(kind: Hashable, key: str) -> str:
        if key == ELIDED or key not in names:
            counts[kind] += 1
            position = f"{kind} {counts[kind]}".encode(errors="surrogateescape").hex()
            names[key] = f"key.{key}" if key in common_keys else f"position.{position}"
            counts[kind] -= key in common_keys
        return names[key] + suffix

    for path, op in _walk_bodies(index):
        for name, value in op.attributes.items():
            kind = path, op.name, name, tuple(result.type for result in op.results)
            if (renamed := rename_elided_constants(value, partial(make_name, kind))) is not value:
                patches.setdefault(path, {}).setdefault(op, {})[name] = renamed
    return patches


def _merge_patches(index: ModuleIndex, patches: dict[SymbolPath, Patch], path: SymbolPath) -> Patch:
    """Return the patches of the function at `path` and of all that it refers to."""
    paths = find_reachable([path], index.get_targets) if patches and path in index.members else ()
    return {op: attributes for key in paths for op, attributes in patches.get(key, {}).items()}
