import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_python_example_runs():
    [example] = re.findall(r"```python\n(.*?)```", (DOCS / "commands.md").read_text("utf-8"), re.S)
    names = {}
    exec(example, names)
    assert names["scores"]["label"] == names["samples"]["label"]
