"""An opt tool whose output a test chooses."""

import pytest

import foldcheck


@pytest.fixture(params=["no_tools", "mlir_opt"])
def tool(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def run_fake_pass(tmp_path, wrapped_tool):
    """Returns a function that runs `opt` on `before`, with a pass whose output is `after`."""

    def run(before, after):
        (tmp_path / "input.mlir").write_text(before)
        tool = wrapped_tool(f"text = {after!r}; sys.argv.remove('--canonicalize')")
        settings = foldcheck.Settings(tool, jobs=0, cache=False)
        return foldcheck.opt([tmp_path / "input.mlir"], ["--canonicalize"], settings)

    return run
