import subprocess
import sys

from tests.store.sample import build


def test_later_indexes_are_made_without_importing_sqlite_utils(path):
    build(path)
    code = "import sys, textsim; textsim.Index().add(['사과']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sqlite_utils", "pandas"} & set(loaded)
