"""Installed outside the checkout, as users install it, the demo does its whole job."""

import os
import pwd
import re
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.stack import CHECKOUT, Stack, wait_for

pytestmark = [pytest.mark.integration, pytest.mark.timeout(900)]


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def python_for_everyone():
    """This Python may be in root's home, where an ordinary user cannot run it."""
    for candidate in (sys.executable, shutil.which("python3", path=os.defpath)):
        path = Path(candidate or "/missing").resolve()
        reachable = path.exists() and all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
        if reachable and not subprocess.call([path, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]):
            return path
    return pytest.skip("An ordinary user can run no Python 3.11 or later here.")


@pytest.fixture
def folder():
    """Holds a git repository of the files as they are now, committed or not."""
    with tempfile.TemporaryDirectory(prefix="agentdesk-install-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        listed = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=CHECKOUT, text=True)
        for path in filter(lambda path: (CHECKOUT / path).is_file(), listed.split("\0")):
            (folder / "source" / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / path, folder / "source" / path)
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Snapshot"]):
            run("git", *step, cwd=folder / "source")
        yield folder


def wheel(folder):
    run("uv", "build", "--quiet", "--system-certs", "--out-dir", folder / "dist", folder / "source")
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    return f"git+{(folder / 'source').as_uri()}"


@pytest.mark.parametrize(("package", "as_another_user"), [(wheel, False), (git_url, True)], ids=["wheel", "git"])
def test_the_demo_does_its_job(folder, package, as_another_user, open_page, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    user = pwd.getpwnam("daemon") if as_another_user and os.geteuid() == 0 else None
    run("uv", "venv", "--quiet", "--python", python_for_everyone() if user else sys.executable, folder / "venv")
    options = ["--quiet", "--system-certs", "--link-mode=copy", "--python", folder / "venv"]
    run("uv", "pip", "install", *options, package(folder), cwd=folder)
    shutil.rmtree(folder / "source")

    with Stack(demo=True, command=[str(folder / "venv/bin/agentdesk")], user=user) as stack:
        with stack.api("requester") as api:
            conversation = api.post("conversations/", json={"agent": "desk"}).json()["id"]

            def say(text):
                run_id = api.post(f"conversations/{conversation}/messages/", json={"text": text}).json()["run"]
                wait_for(lambda: api.get(f"runs/{run_id}/").json()["status"] != "running")
                return api.get(f"runs/{run_id}/").json()

            assert say("How long do customers have to ask for a refund?")["citations"]
            assert "ORD-1042" in say("Where is ORD-1042?")["answer"]
            form = say("Refund $45.50 on ORD-2210, it arrived broken")["form"]
            action = api.post(
                "actions/", json={"agent": "desk", "tool": form["tool"], "arguments": form["arguments"]}
            ).json()
            assert action["status"] == "awaiting_review"

            page = sign_in(open_page(stack.url), "reviewer", stack.set_password("reviewer"))
            page.goto(f"/review/{action['id']}/")
            expect(page.locator(".shell")).to_have_css("display", "grid")
            page.get_by_role("button", name=re.compile("^Approve")).click()
            wait_for(lambda: api.get(f"actions/{action['id']}/").json()["status"] == "succeeded", "the refund")
        stack.run("audit", "verify")
        assert stack.stop() == 0
        assert "Traceback" not in stack.output
