"""The manual's examples run, its links lead somewhere, and its command reference is current."""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import textsim
from textsim.cli import cli
from textsim.cli.reference import reference
from textsim.io import write_table

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def commands(page):
    """Each `textsim` command of a page: its arguments, the file that is piped into it, and any output shown."""
    lines = [(line, None) for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    for block in blocks(page, "console"):
        lines += [shown.partition("\n")[::2] for shown in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
    for line, output in lines:
        if found := re.search(r"(?:^|&& |^cat (\S+) \| )textsim (.*)", line):
            yield shlex.split(found[2], comments=True), found[1], output


@pytest.fixture
def scratch(write):
    """The working folder, with the samples and with stand-ins for the reader's own files that examples name."""
    shutil.copytree(ROOT / "corpora", "corpora")
    for folder in ("회의록", "자료"):
        write(f"{folder}/3월.txt", "예산을 논의했다.")
    write("상담.csv", "접수번호,질문,답변\n1,환불이 되나요,영수증이 있으면 됩니다\n")
    write("주문.csv", "거래처,지역\n(주)한빛 전자,수원\n")
    write("거래처.csv", "상호,지역\n한빛전자,수원\n")
    write("reviews.jsonl.gz", gzip.compress('{"text": "배송이 빨라요"}\n'.encode()))
    write_table(Path("민원.xlsx"), ["id", "text"], [("민원-1", "가로등이 꺼졌습니다")])


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name)
def test_shell_examples_run(page, scratch):
    for (name, *arguments), piped, output in commands(page):
        is_remote = any(each.startswith("--scheduler") for each in arguments) and "local" not in arguments
        if name in ("serve", "prepare") or is_remote:
            parent = click.Context(cli, **cli.context_settings)
            cli.commands[name].make_context(name, arguments, parent)  # checks the options, and runs nothing
            continue
        result = CliRunner().invoke(cli, [name, *arguments], piped and Path(piped).read_bytes(), catch_exceptions=False)
        assert result.exit_code == 0, (name, arguments, result.output)
        assert output is None or result.stdout.split() == output.split()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, scratch):
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], target


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_tour_has_every_public_name():
    tour = (ROOT / "docs/library.md").read_text("utf-8")
    assert [name for name in textsim.__all__ if f"`{name}`" not in tour] == []


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text("utf-8").split() == reference().split()
