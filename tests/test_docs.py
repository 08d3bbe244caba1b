"""The examples in the docs are run, so that they stay true.

A block whose fence names a file is saved as that file, for the blocks after it.
"""

import asyncio
import re
import shlex
import shutil
import tomllib
from string import Template

import pytest
from starlette.testclient import TestClient

import dialogue
from dialogue.cli import app
from dialogue.hosts.service import conversations, http, journal
from tests.helpers import ROOT, command

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("protocols/**/*.md")]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]


def blocks(page):
    """Each fenced block's language, the file that it is saved as if any, and its text."""
    return re.findall(r"(?ms)^```(\w*) ?(\S*)\n(.*?)^```", page.read_text(encoding="utf-8"))


def run_console(text, folder):
    for line, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
        program, *arguments = shlex.split(line)
        assert program == "dialogue"
        patient = arguments[0] == "verify" and "--timeout" not in arguments  # for a slow or busy machine
        _, out, err = command(*arguments, *["--timeout", 600] * patient, cwd=folder)
        assert out + err == shown


def run_curl(text):
    """Against the service, in this process. $ID and $TOKEN are from the first answer."""
    service = http.application(conversations.StoredConversations(journal.Journal("sqlite:///dialogue.db")))
    client, known = TestClient(service, base_url="http://localhost"), {}
    for line in text.splitlines():
        _, _, url, *options = shlex.split(Template(line).substitute(known))
        given = dict(zip(options[::2], options[1::2], strict=True))
        headers = [given["-H"].split(": ")] if "-H" in given else []
        answer = client.post(f"http://{url}", content=given["-d"], headers=headers).raise_for_status().json()
        known = known or {"ID": answer["id"], "TOKEN": answer["tokens"]["a"]}


def parse_shell(text):
    """These install, download or never return. Their extras, scripts and options must at least exist."""
    assert set(re.findall(r"'\.\[([\w-]+)\]'", text)) <= EXTRAS.keys()
    assert all((ROOT / script).is_file() for script in re.findall(r"python (\S+\.py)", text))
    for name, *arguments in map(shlex.split, re.findall(r"\bdialogue ([^&\n]*)", text)):
        app.commands[name].make_context(name, arguments)


@pytest.fixture(autouse=True)
def usual_event_loop():
    """SPADE changes the process's kind of event loop."""
    policy = asyncio.get_event_loop_policy()
    yield
    asyncio.set_event_loop_policy(policy)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    if re.search(r"[ \"]protocols\b", "".join(text for _, _, text in blocks(page))):
        shutil.copytree(ROOT / "protocols", tmp_path / "protocols")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, file, text in blocks(page):
        if file:
            (tmp_path / file).parent.mkdir(exist_ok=True)
            (tmp_path / file).write_text(text, encoding="utf-8")
        elif language == "dlg":
            dialogue.loads(text).referee()
        elif language == "python":
            exec(text, names)
        elif language == "console":
            run_console(text, tmp_path)
        elif language == "sh":
            (run_curl if text.startswith("curl") else parse_shell)(text)
        else:
            assert language in ("mermaid", "diagram"), "nothing runs this block"


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), page
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8"))
                assert anchor in [re.sub(r"[^\w -]", "", e).lower().replace(" ", "-") for e in headings], page


def test_the_manual_lists_every_page_command_and_extra():
    readme, commands = ((ROOT / each).read_text("utf-8") for each in ("README.md", "docs/commands.md"))
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
    assert [name for name in (*app.commands, *EXTRAS) if not re.search(f"`{name}[ `]", commands)] == []
