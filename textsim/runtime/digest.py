"""A digest of a module's source and of all that it imports from its package, which names its cached machine code.

numba notices an edit to a kernel's own file, but not to a function or a constant that the kernel takes from another.
Imports are found by patterns, as parsing every file would slow each start. A false match costs only a recompilation.
"""

import functools
import hashlib
import os
import re
from collections.abc import Iterator

_CONTINUATION = re.compile(rb"\\\r?\n")
# The keyword, and the names after it. A pattern that starts with a literal is quick to search for.
_IMPORTED = re.compile(rb"import\b[ \t]*(\((?:[^)#]|#.*\n)*\)|[^\n;#]*)")
# What precedes the keyword on its line, if it is a statement.
_STATEMENT_START = re.compile(rb"(?:^|[:;])\s*(?:from\b([\w.\s]+))?$")
_COMMENT = re.compile(rb"#.*")
_FIRST_NAME = re.compile(rb"(?:^|,)[\s(]*([\w.]+|\*)")  # of each `name as alias`


def source_digest(path: str, package: str) -> str:
    """Digest the file at `path` and each file of the folder `package` that it imports, directly or not."""
    reached, waiting = {path}, [path]
    while waiting:
        found = imported_files(waiting.pop(), package) - reached
        reached |= found
        waiting += found
    return hashlib.sha256(b"".join(_scan(each)[0] for each in sorted(reached))).hexdigest()[:16]


@functools.cache
def imported_files(path: str, package: str) -> frozenset[str]:
    """The files of the folder `package` whose names the imports in one file give access to."""
    files: set[str | None] = set()
    for module, names in _scan(path)[1]:
        folder, name = package, module.lstrip(".")
        if name != module:
            folder = os.path.normpath(os.path.join(path, *[os.pardir] * (len(module) - len(name))))
        else:
            top, _, name = name.partition(".")
            if top != os.path.basename(package):
                continue
        file = _module_file(folder, name)
        files.add(file)
        if file is None or file.endswith("__init__.py"):  # what comes from a package may be a module too
            files.update(_module_file(folder, f"{name}.{each}") for each in names)
    return frozenset(filter(None, files))


@functools.cache
def _module_file(folder: str, name: str) -> str | None:
    stem = os.path.join(folder, *filter(None, name.split(".")))
    return next(filter(os.path.isfile, (os.path.join(stem, "__init__.py"), f"{stem}.py")), None)


@functools.cache
def _scan(path: str) -> tuple[bytes, list[tuple[str, list[str]]]]:
    """A file's hash, and each module that it imports with the names that it takes from it."""
    with open(path, "rb") as file:
        source = file.read()
    return hashlib.sha256(source).digest(), list(_imports(_CONTINUATION.sub(b" ", source)))


def _imports(source: bytes) -> Iterator[tuple[str, list[str]]]:
    for imported in _IMPORTED.finditer(source):
        line_start = source.rfind(b"\n", 0, imported.start()) + 1
        start = _STATEMENT_START.search(source[line_start : imported.start()])
        if start is None:
            continue
        names = [name.decode() for name in _FIRST_NAME.findall(_COMMENT.sub(b"", imported[1]))]
        if start[1]:
            yield "".join(start[1].decode().split()), names
        else:
            for name in names:  # `import a.b` binds a, so a's own names are within reach too
                parts = name.split(".")
                yield from ((".".join(parts[: count + 1]), []) for count in range(len(parts)))
