"""How the text and HTML reports explain a refutation."""

import re
import subprocess
import sys

import pytest
from blame_helpers import get_only_result, make_addi_chain
from opt_inputs import make_foldable_function
from paths import ROOT

import foldcheck
from foldcheck import Report, verify_text

CASES = ROOT / "tests/cases"


def build_pad(low, high, value="%v"):
    return f"""func.func @f(%x: tensor<2x2xi8>, %v: i8) -> tensor<2x3xi8> {{
      %poison = ub.poison : i8
      %y = tensor.pad %x low[0, {low}] high[0, {high}] {{ ^b(%i: index, %j: index): tensor.yield {value} : i8 }}
        : tensor<2x2xi8> to tensor<2x3xi8>
      return %y : tensor<2x3xi8> }}"""


def test_the_text_shows_shapes_grids_and_reads():
    text = foldcheck.to_text(verify_text(build_pad(0, 1), build_pad(1, 0)))
    assert "%y = tensor.pad %x low[0, 1] high[0, 0] {  // shape 2x3" in text
    assert re.search(r"result 0 before, shape 2x3:\n +\*1\* +\*2\* +\*11\*\n +\*3\* +\*4\* +\*11\*\n", text)
    assert re.search(r"%x, shape 2x2:\n +1<b +2\n", text)
    assert "`before` reads %x[0, 0] and `after` reads %v" in text


def test_a_line_with_other_operands_has_changed():
    def build_subtraction(name, operands):
        return f"func.func @f(%a: i8, %b: i8) -> i8 {{ {name} = arith.subi {operands} : i8\n return {name} : i8 }}"

    text = foldcheck.to_text(verify_text(build_subtraction("%y", "%a, %b"), build_subtraction("%z", "%b, %a")))
    assert re.findall(r"^  ([-+]) +(%\w)", text, re.MULTILINE) == [("-", "%y"), ("+", "%z")]
    assert not re.search(r"[-+] +func.return", text)


def test_a_read_through_an_index_argument():
    def build_extract(index):
        return f"""func.func @f(%x: tensor<9xi8>, %i: i8) -> i8 {{
          %n = arith.index_cast %i : i8 to index
          %m = affine.apply affine_map<(n) -> ({index})>(%n)
          %y = tensor.extract %x[%m] : tensor<9xi8>
          return %y : i8 }}"""

    explanation = get_only_result(verify_text(build_extract("n"), build_extract("8 - n"))).explanation
    assert explanation.reads == "for result 0, `before` reads %x[0] and `after` reads %x[8]"


def test_the_op_with_undefined_behavior_is_marked():
    directory = CASES / "extract-slice-drops-other-unit-dim"
    after = get_only_result(foldcheck.verify(directory / "before.mlir", directory / "after.mlir")).explanation.after
    assert [line.note[:18] for line in after[1:-2]] == ["shape 2x1", "undefined behavior"]


def test_large_listings_and_grids_are_cropped_to_the_difference():
    def build_insert(row):
        copies = "".join(f"%v{n + 1} = arith.addi %v{n}, %v0 : i8\n" for n in range(300))
        return f"""func.func @f(%x: tensor<900x900xi8>, %v0: i8) -> tensor<900x900xi8> {{\n{copies}
          %i = arith.constant {row} : index
          %y = tensor.insert %v300 into %x[%i, %i] : tensor<900x900xi8>
          return %y : tensor<900x900xi8> }}"""

    text = foldcheck.to_text(verify_text(build_insert(500), build_insert(501)))
    assert len(text.split("\n")) < 70 and "... 298 lines" in text
    assert re.search(r"result 0 after, shape 900x900, part \[49\d\.\.50\d, 49\d\.\.50\d\]", text)
    assert text.count("*") >= 8


def test_a_proof_imports_no_explanations(tmp_path):
    script = f"""import sys, foldcheck.cli
print(foldcheck.to_text(foldcheck.verify_text({make_foldable_function("f")!r}, {make_foldable_function("f")!r})))
print([n for n in sys.modules if n.endswith(("explanation", "bisection", "reducer", "replay", "side_by_side"))])"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path).stdout
    assert output.endswith("1 proved\n[]\n")


@pytest.fixture
def open_page(browser, tmp_path):
    """A function that opens a report. The page must request no other resource, and log no error."""
    errors = []
    with browser.new_page() as page:
        page.on("pageerror", errors.append)
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or errors.append(request.url))

        def open_report(*results):
            (tmp_path / "report.html").write_text(foldcheck.to_html(Report(results)))
            page.goto((tmp_path / "report.html").as_uri())
            return page

        yield open_report
    assert not errors


def test_the_page_filters(open_page):
    refuted, proved = (
        get_only_result(verify_text(make_addi_chain(1), make_addi_chain(2))),
        get_only_result(verify_text(make_addi_chain(1), make_addi_chain(1))),
    )
    page = open_page(
        proved._replace(name="c"),
        refuted._replace(name="a", pattern="A<Op>"),
        refuted._replace(name="b", pattern="B"),
    )

    def get_visible_names():
        return page.locator("article:visible h2 code").all_inner_texts()

    assert get_visible_names() == ["@a", "@b", "@c"]
    page.get_by_label("2 refuted").uncheck()
    assert get_visible_names() == ["@c"]
    page.get_by_label("2 refuted").check()
    page.select_option("#pattern", "A<Op>")
    assert (get_visible_names(), page.inner_text("#shown")) == (["@a"], "showing 1 of 3")


def test_the_page_draws_each_mark(open_page):
    directory = CASES / "claim-two-of-four-shifted-zero-pad"
    sparse = get_only_result(foldcheck.verify(directory / "before.mlir", directory / "after.mlir"))
    page = open_page(get_only_result(verify_text(build_pad(0, 1), build_pad(0, 1, "%poison"))), sparse)
    assert page.locator("td.padding").all_inner_texts() == ["11", "11"]
    assert page.locator("td.poison.differs").all_inner_texts() == ["poison", "poison"]
    assert page.locator("td.broken").count() == 4
    style_script = "cell => getComputedStyle(cell).background + getComputedStyle(cell).boxShadow"
    cells = ("td.padding", "td.poison", "td.broken", '.grid td[class=""]')
    assert len({page.locator(cell).first.evaluate(style_script) for cell in cells}) == len(cells)
    old, new = (page.locator(f"td.{side}").first.bounding_box() for side in ("removed", "added"))
    assert old["y"] == new["y"] and old["x"] < new["x"]


def test_input_text_cannot_inject_markup(open_page):
    markup = "</script></td><img src=x onerror=alert(1)>&amp;"
    texts = (make_addi_chain(n).replace("@f", f'@"{markup}"') for n in (1, 2))
    page = open_page(
        get_only_result(verify_text(*texts))._replace(pattern=f'"{markup}', file="é\udcff.mlir", notes=(markup,))
    )
    assert page.locator("img").count() == 0
    assert page.inner_text("h2 code") == f"@{markup}"
    assert markup in page.inner_text(".diff") and "é" in page.inner_text("h2")
