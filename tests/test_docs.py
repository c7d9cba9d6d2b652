"""The examples in the manual, as a reader would save and run them."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["extending.md", "clusters.md"])
def test_the_commands_run(cli, page):
    saved = re.findall(r"as\s`(\w+\.py)`:\n\n```python\n(.*?)```", (DOCS / page).read_text(), re.S)
    for name, source in saved:
        Path(name).write_text(source)
    lines = "".join(blocks(page, "sh")).splitlines()
    assert len(lines) >= 4
    for program, *arguments in map(shlex.split, lines):
        if program == "cp":
            shutil.copytree(*arguments[1:], dirs_exist_ok=True)
        else:
            output = cli(arguments)
    assert "Table " in output


def test_the_python_examples_run(capsys):
    exec("\n".join(blocks("python.md", "python")), {})
    assert capsys.readouterr().out.startswith("[1]\n")
    pdf = Path("mine.pdf").read_bytes()
    assert b"/Type3" not in pdf
    assert b"/MediaBox [ 0 0 396 " in pdf
