"""Decides which results fail a run, from comment directives, the baseline and `fail_on`."""

from collections.abc import Sequence
from pathlib import Path

from foldcheck.checks.results import Report, Result, Verdict
from foldcheck.checks.settings import Settings
from foldcheck.scheduling.result_collector import ResultCollector
from foldcheck.syntax.ir.errors import InputError
lazy from foldcheck.commands.baseline import Baseline

_FAILING_VERDICTS = [verdict for verdict in Verdict if verdict.exit_code]


class ExitPolicy:
    """Construct this before the run: it raises InputError for invalid settings or an invalid baseline."""

    def __init__(self, settings: Settings) -> None:
        self._fail_on, self._should_update_baseline, self._baseline = (
            settings.fail_on,
            settings.update_baseline,
            None,
        )
        if invalid_names := [name for name in settings.fail_on or () if name not in _FAILING_VERDICTS]:
            raise InputError(
                "expected each fail-on verdict to be one of "
                f"{', '.join(_FAILING_VERDICTS)}, got '{invalid_names[0]}'"
            )
        if settings.against or settings.pattern:  # their verdicts are not those that a baseline records
            if settings.update_baseline:
                raise InputError("--update-baseline cannot be combined with --against or --pattern")
        elif settings.baseline is not None:
            self._baseline = Baseline(Path(settings.baseline), settings.update_baseline)
        elif settings.update_baseline:
            raise InputError("--update-baseline needs --baseline FILE, or `baseline` in foldcheck.toml")

    def build_report(self, collector: ResultCollector, is_done: bool) -> Report:
        """Return the report of `collector` with the policy applied.

        The baseline is updated only if `is_done`. Raises InputError if it cannot be written.
        """
        report = collector.report
        results = _clear_satisfied_expectations(report.results)
        if self._baseline and (is_done or not self._should_update_baseline):
            results, obsolete_count = self._baseline.classify_results(
                results, collector.texts, is_done and collector.is_complete
            )
            report = report._replace(obsolete=obsolete_count)
        return report._replace(results=tuple(map(self._apply_fail_on, results)))

    def _apply_fail_on(self, result: Result) -> Result:
        """Return `result` with `waived` set if `fail_on` excludes its verdict.

        An expected or recorded failure that no longer occurs counts under its former verdict.
        """
        if self._fail_on is None or not result.exit_code or result.is_fatal or result.fails_to_conform:
            return result
        verdict = result.verdict if result.verdict.exit_code else result.expected or result.recorded
        return result._replace(waived=verdict in _FAILING_VERDICTS and verdict not in self._fail_on)


def _clear_satisfied_expectations(results: Sequence[Result]) -> list[Result]:
    """Return `results` without `expected` on a passing result whose expectation another RUN line satisfies."""
    satisfied = {(result.file, result.line, result.name) for result in results if result.verdict is result.expected}
    return [
        result._replace(expected=None)
        if result.verdict is not result.expected
        and not result.verdict.exit_code
        and (result.file, result.line, result.name) in satisfied
        else result
        for result in results
    ]
