import os
import re
import subprocess
import sys

import pytest
from conftest import KEY, ROOT


@pytest.mark.parametrize("page", ["python.md", "measurements.md"])
def test_a_pages_python_runs(page, url, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert blocks
    environment = os.environ | {"QUIETBEAM_URL": url, "QUIETBEAM_API_KEY": KEY, "MPLBACKEND": "agg"}
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, env=environment, check=True)
