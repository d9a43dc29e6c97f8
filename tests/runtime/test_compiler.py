import ast
import importlib.util
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import textsim
from textsim.runtime.digest import imported_files, source_digest

PACKAGE = Path(textsim.__file__).parent
KERNEL = """
import numpy as np
from textsim.runtime.bits import dot_bytes
from textsim.runtime.compiler import helper, kernel

@helper
def square(values):
    return dot_bytes(values, 0, 0)

@kernel
def run(values):
    return square(values)

print(run(np.full(64, 2, np.uint8)), len(run.stats.cache_hits))
"""
# numba itself needs these names, so they are taken away only while textsim looks for them.
WITHOUT = """
import numba.core.caching, numba.core.compiler_lock, numba.core.cpu, numba.core.runtime, numba.core.serialize
import pytest, sys
with pytest.MonkeyPatch.context() as patch:
    patch.{}
    exec(compile(open("sample.py").read().rpartition("print")[0], "sample.py", "exec"))
print(run(np.full(64, 2, np.uint8)), len(run.stats.cache_hits))
"""


def python(folder, *arguments, cache="cache"):
    environment = os.environ | {"TEXTSIM_CACHE": str(folder / cache), "PYTHONPATH": str(PACKAGE.parent)}
    child = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    return child.stdout.split()


@pytest.mark.parametrize(
    "removal",
    [
        "delattr(numba.core.caching.Cache, '_load_overload')",
        "delattr(numba.core.compiler_lock, 'global_compiler_lock')",
        "delattr(numba.core.runtime, 'rtsys')",
        "delattr(numba.core.serialize, '_numba_unpickle')",
        "delattr(numba.core.cpu, 'CPUTargetOptions')",
        "setitem(sys.modules, 'numba.core.serialize', None)",
    ],
)
def test_kernels_run_and_are_cached_without_a_private_part_of_numba(write, tmp_path, removal):
    write("sample.py", KERNEL)
    assert python(tmp_path, "-c", WITHOUT.format(removal)) == ["256", "0"]
    assert python(tmp_path, "-c", WITHOUT.format(removal)) == ["256", "1"]


def test_this_numba_has_the_private_options_and_an_unknown_one_is_left_out():
    from textsim.runtime.numba_compat import known_options

    assert known_options(_nrt=False, no_cfunc_wrapper=True, _gone=True) == {"_nrt": False, "no_cfunc_wrapper": True}


def test_of_two_processes_one_compiles_and_the_other_waits_and_loads(write, tmp_path):
    write("sample.py", KERNEL)
    with ThreadPoolExecutor(2) as pool:
        outputs = sorted(pool.map(lambda _: python(tmp_path, "sample.py"), range(2)))
    assert outputs == [["256", "0"], ["256", "1"]]


def test_a_cache_serves_sources_that_moved_and_is_read_where_it_cannot_be_written(write, tmp_path):
    write("sample.py", KERNEL)
    assert python(tmp_path, "sample.py") == ["256", "0"]
    # Permissions do not hold root back.
    read_only = "import os\ndef refuse(*_, **__): raise PermissionError\nos.mkdir = os.replace = refuse\n"
    write("moved/sample.py", KERNEL)
    assert python(tmp_path, "-c", f"{read_only}import moved.sample") == ["256", "1"]


def test_machine_code_is_never_cached_outside_its_digests_folder(write, tmp_path):
    write("sample.py", KERNEL)
    assert python(tmp_path, "sample.py", cache="sample.py/unwritable") == ["256", "0"]
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize(
    "statement",
    [
        "from pkg.a.b import f",
        "from pkg.a import b",
        "from pkg.a import (  # (both)\n    other as x,  # one\n    b,\n)",
        "from pkg.a \\\n    import other, \\\n    b as c",
        "import pkg.a.b",
        "import os, pkg.a.b as b",
        "from . import b",
        "from .b import *",
        "from ..a.b import f",
        "from pkg.front import f",
        "import pkg.front.empty",
        "from pkg.a.cycle import f",
        "def g():\n    from pkg.a import b",
        "if True: import os; from pkg.a.b import f",
        "import os\r\nfrom pkg.a import b\r\n",
    ],
)
def test_the_digest_follows_every_form_of_import(write, tmp_path, statement):
    def digest(folder, callee="", unrelated=""):
        files = {
            "a/kernel": statement,
            "a/b": callee,
            "a/unrelated": unrelated,
            "a/cycle": "from pkg.a import kernel\nfrom pkg.a.b import f",
            "front/__init__": "from pkg.a.b import f",
            **dict.fromkeys(["__init__", "a/__init__", "a/other", "front/empty"], ""),
        }
        for name, source in files.items():
            write(f"{folder}/pkg/{name}.py", source)
        package = tmp_path / folder / "pkg"
        return source_digest(str(package / "a" / "kernel.py"), str(package))

    assert digest("first") == digest("second", unrelated="f = 1") != digest("third", callee="f = 1")


def test_the_patterns_find_every_import_that_pythons_parser_does():
    files = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    for path in files.values():
        names = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                parent = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
                module = importlib.util.resolve_name("." * node.level + (node.module or ""), parent)
                names |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
        assert imported_files(str(path), str(PACKAGE)) >= {str(files[name]) for name in names & files.keys()}
