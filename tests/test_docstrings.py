"""The docstrings' examples run, and the public docstrings describe their arguments and results."""

import doctest
import importlib
import inspect
import pkgutil
import re

import pytest

import textsim

MODULES = [each.name for each in pkgutil.walk_packages(textsim.__path__, "textsim.") if each.name != "textsim.__main__"]

# What the manual names, and the packages' exports, which include the result types.
NAMED = [
    "dense.from_arrays",
    "langchain.BM25Retriever",
    "langchain.IndexRetriever",
    "metrics.catalog.Measure",
    "metrics.catalog.find_measure",
    "metrics.pairwise.distance_blocks",
    "metrics.scaling.min_max_scale",
    "metrics.scaling.standardize",
    "search.neighbours.nearest_rows",
    "web.create_app",
    *textsim.__all__,
    *(f"distributed.{name}" for name in importlib.import_module("textsim.distributed").__all__),
]


def is_ours(value):
    return str(getattr(value, "__module__", "")).startswith("textsim.")


def public_objects():
    """Each public class and function, and each public method that textsim defines for those classes."""
    for name in NAMED:
        value = pkgutil.resolve_name(f"textsim.{name}")
        yield pytest.param(value, id=name)
        if inspect.isclass(value):
            for attribute, member in inspect.getmembers(value, inspect.isroutine):
                if is_ours(member) and (not attribute.startswith("_") or attribute == "__call__"):
                    yield pytest.param(member, id=f"{name}.{attribute}")


def arguments_of(value):
    """The arguments of a function or a constructor. Those of a named tuple or a dataclass are its public fields."""
    if inspect.isclass(value) and not hasattr(value, "_fields") and not is_ours(value.__init__):
        return []
    return [name for name in inspect.signature(value).parameters if name != "self" and not name.startswith("_")]


@pytest.mark.parametrize("name", ["textsim", *MODULES])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # some write files
    module = importlib.import_module(name)
    examples = [example for found in doctest.DocTestFinder().find(module) for example in found.examples]
    results = doctest.testmod(module, verbose=False)
    assert results.failed == 0
    # An example that doctest skips, or does not find, would go stale unnoticed.
    assert not any(example.options.get(doctest.SKIP) for example in examples)
    assert results.attempted == len(re.findall(r"^ *>>> ", inspect.getsource(module), re.MULTILINE))


@pytest.mark.parametrize("value", list(public_objects()))
def test_public_docstrings_describe_arguments_and_result(value):
    docstring = inspect.cleandoc(value.__doc__ or "")
    assert docstring
    entries = re.findall(r"^    \**(\w+(?:, \w+)*): ", docstring, re.MULTILINE)
    described = {name for entry in entries for name in entry.split(", ")}
    assert [name for name in arguments_of(value) if name not in described] == []
    if not inspect.isclass(value) and inspect.signature(value).return_annotation is not None:
        is_one_liner = not arguments_of(value) and docstring.startswith("Return ")
        assert is_one_liner or re.search(r"^(Returns|Yields):$", docstring, re.MULTILINE)
