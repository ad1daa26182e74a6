"""The op registry loads each dialect on first use."""

import runpy
import subprocess
import sys

import pytest
from paths import ROOT

from foldcheck.semantics.op_definition import OP_DEFINITIONS


def run_in_subprocess(code):
    script = f"import sys\nfrom foldcheck.semantics.op_definition import OP_DEFINITIONS\n{code}"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize("dialect", sorted({name.partition(".")[0] for name in OP_DEFINITIONS}))
def test_each_op_is_found_without_another_dialect_loaded(dialect):
    names = [name for name in OP_DEFINITIONS if name.startswith(f"{dialect}.")]
    assert run_in_subprocess(f"print(*(name for name in {names} if name in OP_DEFINITIONS))") == names


def test_a_dialect_loads_on_its_first_op():
    print_is_loaded = "print('foldcheck.semantics.dialects.func' in sys.modules)\n"
    code = f"OP_DEFINITIONS.get('other.op')\n{print_is_loaded}OP_DEFINITIONS['func.call']\n{print_is_loaded}"
    assert run_in_subprocess(code) == ["False", "True"]


def test_loading_creates_no_terms():
    print_term_count = "print(len(terms._interned_terms))\n"
    first, second = run_in_subprocess(
        f"from foldcheck.semantics.smt import terms\n{print_term_count}len(OP_DEFINITIONS)\n{print_term_count}"
    )
    assert first == second


def test_the_table_of_ops_in_the_docs_is_current():
    docs = ROOT / "docs"
    page = runpy.run_path(str(docs / "make_ops.py"))["render_page"]()
    assert (docs / "ops.md").read_text() == f"{page}\n", "run: python docs/make_ops.py > docs/ops.md"
