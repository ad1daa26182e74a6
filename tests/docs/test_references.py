"""The reference pages cover the public interfaces, and the links and paths in the docs exist."""

import argparse
import inspect
import json
import re

import pytest
from paths import ROOT

import foldcheck
import foldcheck.extend
from foldcheck.checks.settings import _EXPECTED_TYPES
from foldcheck.cli import _build_parser

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])
SOURCE_PATH = r"(?:app|benchmarks|checks|encodings|fuzzing|proofs|semantics|syntax|tests|toolchain)/[\w/.-]*"
parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read_prose(page):
    """Return the text of `page` without its fenced code blocks."""
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def find_code_spans(text):
    return re.findall(r"`([^`]+)`", text)


def find_leading_names(text):
    """Return the option or name at the start of each code span in `text`."""
    return {re.match(r"[\w.-]*", span)[0] for span in find_code_spans(text)}


def read_table_column(page_name, column_index):
    rows = (line.split("|")[1:] for line in read_prose(ROOT / "docs" / page_name).splitlines() if line[:1] == "|")
    return "\n".join(row[column_index] for row in rows)


def find_anchors(page):
    """Return the anchors that GitHub generates for the headings of `page`."""
    headings = re.findall(r"(?m)^#+ (.*)", read_prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def iter_json_paths(value, prefix=""):
    """Yield the dotted path of each key in `value`. Lists add no component."""
    if isinstance(value, list):
        for item in value:
            yield from iter_json_paths(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from iter_json_paths(item, f"{prefix}{key}.")


def test_options_page_lists_exactly_the_options():
    (subparsers,) = (
        action for action in _build_parser()._actions if isinstance(action, argparse._SubParsersAction)
    )
    actions = [action for parser in subparsers.choices.values() for action in parser._actions]
    options = {option for action in actions for option in action.option_strings} - {"-h", "--help"}
    assert {name for name in find_leading_names(read_table_column("options.md", 0)) if name[0] == "-"} == options
    choices = {choice for action in actions for choice in action.choices or ()}
    assert choices - set(find_code_spans(read_prose(ROOT / "docs/options.md"))) == set()


def test_settings_page_lists_exactly_the_keys_and_fields():
    keys = {name for name in find_leading_names(read_table_column("settings.md", 0)) if name.islower()}
    assert keys - {"foldcheck.toml"} == set(_EXPECTED_TYPES)
    assert set(foldcheck.Settings._fields) - find_leading_names(read_table_column("settings.md", 1)) == set()


def test_json_page_lists_each_field():
    """A field has a row, or is named in the row of its parent. The golden report has a value in every field."""
    report = json.loads((ROOT / "tests/golden/report.json").read_text())
    documented = set()
    for names, description in re.findall(r"(?m)^\| (`.*?) \| (.*)", read_prose(ROOT / "docs/json.md")):
        for name in find_code_spans(names):
            documented |= {name, *(f"{name}.{child}" for child in find_code_spans(description))}
    data_keys = {*foldcheck.Verdict, *report["blockers"]}
    paths = {path.removeprefix("results.") for path in iter_json_paths(report)}
    fields = {path for path in paths if not any(path.endswith(f".{key}") for key in data_keys)}
    assert fields - documented == set()


@pytest.mark.parametrize("module", [foldcheck, foldcheck.extend], ids=lambda module: module.__name__)
def test_python_page_lists_each_export(module):
    section = read_prose(ROOT / "docs/python-api.md").split(f"\n## `{module.__name__}`\n")[1].split("\n## ")[0]
    assert set(module.__all__) - find_leading_names(section) == set()


def test_python_page_has_the_current_signatures():
    signatures = re.findall(r"`(\w+)\((.*?)\)`", read_table_column("python-api.md", 0))
    assert signatures
    for name, parameters in signatures:
        actual_parameters = list(inspect.signature(getattr(foldcheck, name)).parameters)
        assert parameters.replace("*, ", "").split(", ") == actual_parameters, name


@parametrize_pages
def test_relative_links_resolve(page):
    broken_links = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", read_prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in find_anchors(target)):
            broken_links.append(link)
    assert broken_links == []


@parametrize_pages
def test_source_paths_exist(page):
    paths = (span for span in find_code_spans(read_prose(page)) if re.fullmatch(SOURCE_PATH, span))
    assert [path for path in paths if not (ROOT / path).exists()] == []
