"""The benchmarks time each public name, command and route, and keep the manual's figures in step."""

import dataclasses
import inspect
import shutil
import typing
from operator import attrgetter

import pytest

import textsim
from benchmarks import publish
from benchmarks.__main__ import SUITES
from benchmarks.harness import Row, race
from benchmarks.timings import INTERFACES, growth
from textsim.cli import cli
from textsim.web import create_app

TIMED = {interface: {job.partition(",")[0] for job in jobs} for interface, jobs in INTERFACES.items()}
FILES = (publish.PAGE, publish.README, publish.CHART)


def does_work(value):
    """Results, errors and types for annotations do none."""
    if not inspect.isclass(value):
        return inspect.isfunction(value)
    is_record = issubclass(value, Exception | str | tuple | list | dict | textsim.Hit) or dataclasses.is_dataclass(
        value
    )
    return not is_record and typing.Protocol not in value.__bases__


def test_every_public_name_and_every_method_of_an_index_is_timed():
    assert all(callable(attrgetter(name)(textsim)) for name in TIMED["library"])
    names = {name for name in textsim.__all__ if does_work(getattr(textsim, name))}
    assert names - {name.partition(".")[0] for name in TIMED["library"]} == set()
    methods = {f"Index.{name}" for name, _ in inspect.getmembers(textsim.Index, inspect.isroutine) if name[0] != "_"}
    assert methods - TIMED["library"] == set()


def test_every_command_is_timed():
    assert TIMED["command"] == set(cli.commands) - {"prepare"}  # which the suite `startup` times


def test_every_route_is_timed():
    paths = create_app(textsim.Index()).openapi()["paths"]
    assert TIMED["http"] == {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


@pytest.mark.parametrize(
    ("times", "flag"), [([0.01, 0.1, 1.3], ""), ([0.01, 0.1, 5], "**50x**"), ([1e-6, 1e-4, 1e-3], "")]
)
def test_superlinear_growth_is_flagged_above_the_noise(times, flag):
    assert growth(times) == flag


@pytest.fixture
def manual(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(publish.ROOT / name, tmp_path / name)
    return tmp_path


def contents(root):
    return [(root / name).read_text("utf-8") for name in FILES]


def test_the_readme_and_the_chart_agree_with_the_races(manual):
    publish.write("races", Row.head(), is_whole=False, root=manual)
    assert contents(manual) == contents(publish.ROOT)


def test_the_readme_agrees_with_the_ranking_quality(manual):
    publish.write("quality", publish._split(manual / publish.PAGE, "quality")[1], root=manual)
    assert contents(manual) == contents(publish.ROOT)


def test_one_race_replaces_only_its_own_figures(manual):
    row = race("Texts to count matrix", "reviews", 7, "konlpy", 4900, 100).markdown()
    publish.write("races", [*Row.head(), row], is_whole=False, root=manual)
    page, readme, chart = (
        [line for line, old in zip(after.splitlines(), before.splitlines(), strict=True) if line != old]
        for after, before in zip(contents(manual), contents(publish.ROOT), strict=True)
    )
    assert page == [row]
    assert [line.split(" | ")[1] for line in readme] == ["7 s, 700x"]
    assert ">700x<" in chart[-1]


@pytest.mark.parametrize("suite", [suite for suite in SUITES if suite != "races"])
def test_each_suite_replaces_its_own_table(suite, manual):
    publish.write(suite, ["| new |"], root=manual)
    page = contents(manual)[0]
    assert f"<!-- {suite} -->\n| new |\n\n" in page + "\n"
    assert page.count("<!--") == len(SUITES)
