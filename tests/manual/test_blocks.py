"""Every code block runs. A page's blocks run in order, beside the files that the manual names."""

import contextlib
import doctest
import os
import re
import runpy
import shlex
import shutil

import pytest
import typer

from prudent.cli import app, main
from tests.manual.pages import PAGES, ROOT, blocks, inline

NOT_RUN = ("python3 -m venv ", "pip install ", "make ", "dask ")  # They install, or start a cluster.
COMMANDS = typer.main.get_command(app).commands


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("files")):
        runpy.run_path(str(ROOT / "examples" / "write_manual_files.py"))
    return folder / "tryout"


def run_python(code, names, page, line):
    if code.startswith(">>>"):
        session = doctest.DocTestParser().get_doctest(code, names, page, page, line)
        assert not doctest.DocTestRunner(verbose=False).run(session, clear_globs=False).failed
        names.update(session.globs)
    else:
        exec(compile("\n" * line + code, ROOT / page, "exec"), names)


def run_shell(line):
    program, *arguments = shlex.split(line, comments=True)
    if program == "make":
        assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text(), line
    if line.startswith(NOT_RUN):
        return
    if program == "cd":
        os.chdir(*arguments)
        return
    if program == "python":
        [script] = arguments
        runpy.run_path(str(ROOT / script), run_name="__main__")
        return
    assert program == "prudent", f"This test can't run: {line}"
    if "--scheduler" in arguments:  # There is no cluster, so the line is only parsed.
        COMMANDS[arguments[0]].make_context(arguments[0], arguments[1:])
        return
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 0, line


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_the_blocks_run(page, files, tmp_path):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    names = {"__name__": "__main__"}
    for block in blocks(page):
        if block.info == "python":
            run_python(block.content, names, page, block.map[0] + 1)
        elif block.info == "sh":
            for line in filter(None, block.content.replace("\\\n", "").splitlines()):
                run_shell(line)
        else:
            assert block.info == "text", "Mark a block as python, sh, or text for what is not code."
            assert not re.search(r"(?m)^(>>>|\$|prudent) ", block.content), "This is code."


def test_the_text_names_every_option_and_no_other():
    pages = [page for page in PAGES if page != "docs/performance.md"]  # Its flags are the benchmark's.
    spans = [span.content for page in pages for span in inline(page, "code_inline")]
    ours = [span for span in spans if span.startswith(("--", "prudent "))]
    ours += [block.content for page in pages for block in blocks(page) if block.info == "sh"]
    named = set(re.findall(r"--[a-z][a-z-]*", " ".join(ours)))
    options = [
        {*option.opts, *option.secondary_opts}
        for command in COMMANDS.values()
        for option in command.params
        if option.param_type_name == "option"
    ]
    assert not named.difference({"--help", "--version"}, *options)
    assert not [spellings for spellings in options if not spellings & named]
