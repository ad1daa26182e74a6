"""Collects each rule of a `.fold` file as a test, and provides the fixture `assert_refines`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

import foldcheck  # its exports are lazy, so this does not slow down other projects' tests
lazy from foldcheck.checks.function_check import make_error_result
lazy from foldcheck.checks.rules.frontend.rule_files import RuleFile


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> RuleTests | None:
    return RuleTests.from_parent(parent, path=file_path) if file_path.suffix == ".fold" else None


class RuleTests(pytest.File):
    def collect(self) -> Iterator[RuleTest]:
        try:
            entries = [entry for entry in RuleFile(self.path).list_entries([]) if not entry.is_question]
        except foldcheck.InputError as error:
            report = foldcheck.Report((make_error_result(str(self.path), error),))
            raise self.CollectError(foldcheck.to_text(report)) from None
        for name, line in {entry.name: entry.span.line for entry in entries}.items():
            yield RuleTest.from_parent(self, name=name, line=line)


class RuleTest(pytest.Item):
    def __init__(self, *, line: int, **keywords: Any) -> None:
        super().__init__(**keywords)
        self._line = line

    def runtest(self) -> None:
        report = foldcheck.prove(self.path, _load_project_settings(self.path), rule=self.name)
        _assert_success(report)
        if not report.results:
            pytest.skip("skipped by a `// foldcheck: skip` comment")
        if report.results[0].waived or report.results[0].baseline:
            pytest.xfail(f"{report.results[0].verdict}, which the baseline or `fail-on` accepts")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, f"rule {self.name}"


@pytest.fixture
def assert_refines(request: pytest.FixtureRequest) -> Callable[..., foldcheck.Report]:
    """`assert_refines(before, after, **settings)` fails unless the refinement is proved.

    `before` and `after` are each MLIR text or a Path.
    """

    def assert_refinement(before: str | Path, after: str | Path, **overrides: Any) -> foldcheck.Report:
        __tracebackhide__ = True
        settings = _load_project_settings(request.path)._replace(baseline=None, fail_on=None)._replace(**overrides)
        sides = (
            foldcheck.Text(name, side) if isinstance(side, str) else side
            for name, side in (("<before>", before), ("<after>", after))
        )
        _assert_success(report := foldcheck.verify(next(sides), next(sides), settings))
        return report

    return assert_refinement


def _load_project_settings(file: Path) -> foldcheck.Settings:
    try:
        return foldcheck.Settings.of_project(file.parent)
    except foldcheck.InputError as error:
        pytest.fail(f"{error.file}:{error.line}: {error.message}", pytrace=False)


def _assert_success(report: foldcheck.Report) -> None:
    if report.exit_code:
        pytest.fail(foldcheck.to_text(report), pytrace=False)
