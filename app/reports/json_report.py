"""The JSON report. Each key is written out here, so that renaming a Python field cannot change the format.

Within one `JSON_VERSION`, keys may be added, and never removed or renamed.
"""

import json

from foldcheck.checks.results import (
    AnnotatedLine,
    Blame,
    Counterexample,
    Coverage,
    Explanation,
    OldResult,
    Report,
    Result,
    TensorGrid,
)

JSON_VERSION = 1

JsonObject = dict[str, object]


def render_json(report: Report) -> str:
    return json.dumps(
        {
            "version": JSON_VERSION,
            "results": list(map(_serialize_result, report.results)),
            "summary": {**report.counts, "skipped": report.skipped},
            "marked": report.marked,
            "obsolete": report.obsolete,
            "exit_code": report.exit_code,
            "interrupted": report.is_interrupted,
            "blockers": dict(report.blockers),
            "coverage": report.coverage and _serialize_coverage(report.coverage),
        },
        indent=1,
    )


def _serialize_result(result: Result) -> JsonObject:
    return {
        "file": result.file,
        "line": result.line,
        "name": result.name,
        "verdict": result.verdict,
        "message": result.message,
        "kind": result.kind,
        "column": result.column,
        "pattern": result.pattern,
        "seconds": round(result.seconds, 6),
        "counterexample": result.counterexample and _serialize_counterexample(result.counterexample),
        "blocker": result.blocker,
        "notes": result.notes,
        "after": result.after,
        "flags": result.flags,
        "run_line": result.run_line,
        "blame": result.blame and _serialize_blame(result.blame),
        "explanation": result.explanation and _serialize_explanation(result.explanation),
        "replay": result.replay,
        "replay_reason": result.replay_reason,
        "replay_outputs": result.replay_outputs,
        "reduced": result.reduced,
        "before": result.before,
        "expected": result.expected,
        "condition": result.condition,
        "guard": result.guard,
        "rebuilds": result.rebuilds,
        "conformance": result.conformance,
        "cached": result.cached,
        "smt": result.smt,
        "cross_check": result.cross_check,
        "baseline": result.baseline,
        "recorded": result.recorded,
        "waived": result.waived,
        "is_fatal": result.is_fatal,
        "change": result.change,
        "old": result.old and _serialize_old_result(result.old),
        "holds_with": result.holds_with,
        "output_digest": result.output_digest,
        "exit_code": result.exit_code,
    }


def _serialize_counterexample(counterexample: Counterexample) -> JsonObject:
    return {
        "arguments": [
            {"name": argument.name, "type": argument.type, "shape": argument.shape, "value": argument.value}
            for argument in counterexample.arguments
        ],
        "needs": counterexample.needs,
        "position": counterexample.position,
        "fill": counterexample.fill,
        "chosen": [argument.chosen for argument in counterexample.arguments],
        "poison": [argument.poison for argument in counterexample.arguments],
    }


def _serialize_blame(blame: Blame) -> JsonObject:
    return {
        "pass_name": blame.pass_name,
        "before": blame.before,
        "after": blame.after,
        "pattern": blame.pattern,
        "label": blame.label,
    }


def _serialize_explanation(explanation: Explanation) -> JsonObject:
    return {
        "before": list(map(_serialize_line, explanation.before)),
        "after": list(map(_serialize_line, explanation.after)),
        "grids": list(map(_serialize_grid, explanation.grids)),
        "reads": explanation.reads,
    }


def _serialize_line(line: AnnotatedLine) -> JsonObject:
    return {"text": line.text, "note": line.note}


def _serialize_grid(grid: TensorGrid) -> JsonObject:
    return {
        "title": grid.title,
        "role": grid.role,
        "shape": grid.shape,
        "start": grid.start,
        "extent": grid.extent,
        "cells": [{"text": cell.text, "marks": cell.marks} for cell in grid.cells],
    }


def _serialize_old_result(old: OldResult) -> JsonObject:
    return {
        "verdict": old.verdict,
        "kind": old.kind,
        "message": old.message,
        "has_same_output": old.has_same_output,
    }


def _serialize_coverage(coverage: Coverage) -> JsonObject:
    return {"verdicts": coverage.verdicts, "fired": coverage.fired, "never_fired": coverage.never_fired}
