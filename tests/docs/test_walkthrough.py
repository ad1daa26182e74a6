"""The commands of docs/debugging.md print what the page says."""

import re
import shlex
import shutil
import subprocess
import sys

from paths import ROOT


def test_walkthrough_output_matches_the_page(tmp_path, mlir_opt, mlir_runner):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    page = (ROOT / "docs/debugging.md").read_text()
    steps = re.findall(r"```sh\n(.*?)```\n(?:\n```\n(.*?)```)?", page, re.DOTALL)
    assert len(steps) == 4
    prelude = (
        f'set -e\nfoldcheck() {{ {shlex.quote(sys.executable)} -m foldcheck "$@" && exit 9 || [ $? = 1 ]; }}\n'
    )
    for commands, expected_output in steps:
        process = subprocess.run(["sh", "-c", prelude + commands], cwd=tmp_path, capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        offset = 0
        for excerpt in re.split(r"(?m)^ *\.\.\.\n", expected_output):
            assert excerpt in process.stdout[offset:]
            offset = process.stdout.index(excerpt, offset) + len(excerpt)
    assert "FoldInsertPadIntoFill" in (tmp_path / "report.html").read_text()
