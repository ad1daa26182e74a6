"""The options that change the semantics are validated, and reach every consumer."""

import pytest
from rewrite_files import write_pair

import foldcheck
from foldcheck import InputError, Report, Result, Settings, Verdict
from foldcheck.cli import main

OPTIONS = {"assume_no_poison": True, "assume_elided_equal": True, "index_bitwidth": 32}


@pytest.fixture(autouse=True)
def _create_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(write_pair(tmp_path, ("f", "proved")))


def test_the_settings_file_and_the_command_line_agree(tmp_path, monkeypatch):
    received = []
    monkeypatch.setattr(
        "foldcheck.api.verify_folders", lambda _, settings, __: received.append(settings) or Report(())
    )
    main(["verify", ".", "--assume-no-poison", "--assume-elided-equal", "--index-bitwidth", "32"])
    (tmp_path / "foldcheck.toml").write_text(
        "assume-no-poison = true\nassume-elided-equal = true\nindex-bitwidth = 32"
    )
    main(["verify", "."])
    assert [{name: getattr(settings, name) for name in OPTIONS} for settings in received] == [OPTIONS] * 2


@pytest.mark.parametrize("value", ["0", "7", "65", "-32", "32.0", "inf", "true", '"32"'])
def test_an_invalid_bitwidth_in_the_settings_file(value, tmp_path):
    (tmp_path / "foldcheck.toml").write_text(f"index-bitwidth = {value}")
    with pytest.raises(InputError, match="'index-bitwidth' must be an integer from 8 to 64"):
        Settings.of_project()


@pytest.mark.parametrize(
    ("name", "value"),
    [("index_bitwidth", 0), ("index_bitwidth", 32.0), ("index_bitwidth", 128), ("assume_no_poison", "no")],
)
def test_an_invalid_value_in_settings(name, value):
    settings = Settings(**{name: value})
    for report in (
        foldcheck.verify_folders(".", settings),
        foldcheck.reduce("before.mlir", "out", settings=settings),
    ):
        assert report.exit_code == 2 and report.results[0].message.endswith(f"got {value!r}")


@pytest.mark.parametrize("name", OPTIONS)
def test_each_option_is_part_of_the_cache_key(name):
    runs = [Settings(), Settings(), Settings(**{name: OPTIONS[name]})]
    assert [foldcheck.verify_folders(".", settings).results[0].cached for settings in runs] == [False, True, False]


def test_the_pytest_fixture_passes_the_options_on(assert_refines, tmp_path):
    with pytest.raises(pytest.fail.Exception, match="'index-bitwidth' must be"):
        assert_refines(tmp_path / "before.mlir", tmp_path / "after.mlir", index_bitwidth=99)


@pytest.mark.parametrize("format_name", ["text", "json", "html", "junit", "sarif", "github", "table"])
def test_each_format_shows_holds_with(format_name):
    result = Result(Verdict.REFUTED, file="a.fold", name="rule/sample", holds_with=("--assume-no-poison",))
    assert "--assume-no-poison" in getattr(foldcheck, f"to_{format_name}")(Report((result,)))
