from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The same examples in every run, and no deadline, as a kernel's first call compiles it.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into an empty folder, which becomes the working directory."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, content, encoding="utf-8"):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write_file


@pytest.fixture
def path(tmp_path):
    """Where a test's index goes."""
    return tmp_path / "index.db"
