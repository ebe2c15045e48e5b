import re
import shutil
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/python.md"


def test_the_python_examples_run_as_written(jack_video, tmp_path, monkeypatch, capsys):
    shutil.copy(jack_video, tmp_path / "clip.mp4")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)), {})
    printed = capsys.readouterr().out
    assert printed.startswith("jumping_jack")
    assert re.search(r"^start \S+ 1 ", printed, re.MULTILINE)
    assert re.search(r"^\[\(7, .*\), \(9, .*\)\]$", printed, re.MULTILINE)
