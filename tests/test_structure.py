"""No module is in an import cycle, and no package uses another's private names. `lint-imports` checks the layers."""

import ast
import graphlib
from collections import defaultdict, namedtuple
from pathlib import Path

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "textsim").rglob("*.py")
}
NODES = {module: list(ast.walk(ast.parse(path.read_bytes()))) for module, path in FILES.items()}


def imports(module):
    """Each module of ours that is imported, with any name that is taken from it; also in functions and for types."""
    for node in NODES[module]:
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names if alias.name in FILES)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names if node.module in FILES else ():
                inner = f"{node.module}.{alias.name}"
                yield (inner, "") if inner in FILES else (node.module, alias.name)


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and not hasattr(namedtuple("Row", ""), name)


def test_there_is_no_import_cycle():
    graph = {module: {other for other, _ in imports(module)} for module in FILES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(FILES)  # a cycle raises, and is named


def test_no_private_name_is_imported_from_another_package():
    assert [
        (module, other, name)
        for module, path in FILES.items()
        for other, name in imports(module)
        if is_private(name) and FILES[other].parent != path.parent
    ] == []


def test_no_private_attribute_of_another_package_is_used():
    defined_in, uses = defaultdict(set), []
    for module, path in FILES.items():
        for node in NODES[module]:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                defined_in[node.name].add(path.parent)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined_in[node.id].add(path.parent)
            elif isinstance(node, ast.Attribute) and is_private(node.attr):
                if ast.unparse(node.value) not in ("self", "cls", "super()"):
                    uses.append((path, node.lineno, node.attr))
                elif isinstance(node.ctx, ast.Store):
                    defined_in[node.attr].add(path.parent)
    # A name that textsim defines nowhere is another library's.
    assert [
        (path, line, name) for path, line, name in uses if defined_in[name] and path.parent not in defined_in[name]
    ] == []
