import re
import sys

from tests.official_sdks.apps import HERE
from tests.support import Process


def test_the_python_example_of_the_guide_runs(gateway, namespace, tmp_path):
    guide = (HERE.parent.parent / "docs/official-sdks.md").read_text()
    flows, main = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    (tmp_path / "flows.py").write_text(flows)
    (tmp_path / "main.py").write_text(main)

    program = Process(sys.executable, "main.py", env=gateway.client_env(namespace), cwd=tmp_path)
    assert (program.run(), program.output) == (0, "Hello, Ada\n")
