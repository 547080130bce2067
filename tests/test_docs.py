"""The shell blocks of the README and the manual work as shown. docs/testing.md gives the marks."""

import re
import shlex
import shutil
import subprocess
from functools import cache

import pytest
from conftest import BINARY, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The API's tests run these examples, each on a home that suits it.
GENERATED = {"reference.md"}
PART = re.compile(
    r"^<!-- run first: (?P<hidden>.*?) -->$"
    r"|^(?:<!-- (?:not run: (?P<excuse>[^\n]+)|saved as (?P<file>\S+)) -->\n)?"
    r"```(?P<language>\w*)\n(?P<body>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)
CALL = re.compile(
    r"(?:^|\$\(|&& |\| |sudo -u \S+ |uvx --from \S+ )(?:\w+=\S+ )*"
    r"(?:paperfloor|cargo run (?:--release )?--) (?P<words>.*)",
    re.MULTILINE,
)
# An address, an absolute path, or a command that runs until it is stopped.
UNFIT = re.compile(r"://|\s['\"]?/\w|^paperfloor (serve|ui|worker)\b", re.MULTILINE)
ENDS = {"|", "&", ">", "…"}
SHELLS = {"sh", "bash", "shell", "console"}
# `set -e` would overlook the first half of `a && b`. One line, so that $LINENO is the page's.
PRELUDE = (
    f'paperfloor() {{ {shlex.quote(BINARY)} "$@" || '
    '{ echo "line ${BASH_LINENO[0]}: paperfloor $*" >&2; exit 1; }; }; set -euo pipefail; '
)


def script_of(page, folder):
    """What the page runs, with each command on its own line of the page. It saves its files."""
    text, script = page.read_text(), ""
    for part in PART.finditer(text):
        if part["file"]:
            (folder / part["file"]).write_text(part["body"])
        elif part["hidden"] or (part["language"] in SHELLS and not part["excuse"]):
            group = "hidden" if part["hidden"] else "body"
            line = text.count("\n", 0, part.start(group))
            if unfit := UNFIT.search(part[group]):
                pytest.fail(f"line {line + 1}: mark a block with {unfit[0]!r} as `not run`")
            script += "\n" * (line - script.count("\n")) + part[group]
    return script


def run(page, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    script = PRELUDE + script_of(page, folder)
    # No sudo, installer or curl is within a block's reach.
    (tools := folder / ".bin").mkdir()
    for tool in ("cat", "mkdir", "python3"):
        (tools / tool).symlink_to(shutil.which(tool))
    # Unlike subprocess's own timeout, this one also ends the shell's children.
    return subprocess.run(
        [shutil.which("timeout"), "300", shutil.which("bash"), "-c", script],
        cwd=folder,
        env={"HOME": str(folder), "PATH": str(tools), "PAPERFLOOR_OFFLINE": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def calls_in(page):
    """The arguments of each `paperfloor` in its shell blocks."""
    for part in PART.finditer(page.read_text()):
        if part["language"] in SHELLS:
            for call in re.sub(r"\\\n\s*", "", part["body"]).replace(" && ", "\n").splitlines():
                if found := CALL.search(call):
                    words = shlex.split(found["words"], comments=True)
                    end = next((at for at, it in enumerate(words) if it in ENDS), None)
                    yield tuple(words[:end])


@cache
def misread(words):
    """Why the grammar refuses these arguments, if it does. With `--help` last, nothing is run."""
    shown = subprocess.run([BINARY, *words, "--help"], capture_output=True, text=True, env={})
    if shown.returncode:
        return shown.stderr or shown.stdout
    known = set(re.findall(r"^ +(?:-\w, )?(--[\w.-]+)", shown.stdout, re.MULTILINE))
    # The keys of an object such as `--params` are the user's own.
    free = {flag for flag in known if not any(it.startswith(f"{flag}.") for it in known)}
    flags = [word.split("=")[0] for word in words if word.startswith("--")]
    unknown = [it for it in flags if it not in known and it.rpartition(".")[0] not in free]
    return f"no such flag: {unknown}" if unknown else None


@pytest.mark.parametrize(
    "page", [it for it in PAGES if it.name not in GENERATED], ids=lambda it: it.name
)
def test_a_pages_commands_run(page, tmp_path):
    done = run(page, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_a_pages_commands_fit_the_grammar(page):
    assert not {shlex.join(it): why for it in calls_in(page) if (why := misread(it))}


def test_a_failure_is_found_and_its_line_is_named(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "<!-- run first: paperfloor data synthesize --bars 9 -->\n"
        "<!-- not run: it would fail -->\n```sh\npaperfloor data fetch\n```\n"
        "```sh\npaperfloor floor create\npaperfloor trader pause nobody && paperfloor help\n```\n"
    )
    assert run(page, tmp_path).stderr.endswith("line 8: paperfloor trader pause nobody\n")


@pytest.mark.parametrize(
    "line",
    [
        "paperfloor ordr place",
        "KEY=1 paperfloor order place \\\n  --stoploss 1",
        "paperfloor init && paperfloor floor create --law.max-levrage 2",
        "id=$(paperfloor serve --port 1 | cat)",
        "paperfloor account show now",
    ],
)
def test_a_block_that_is_not_run_is_still_read(line, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"<!-- not run: needs a server -->\n```sh\n{line}\n```\n")
    assert any(map(misread, calls_in(page)))
