import subprocess

import pytest

from agentdesk.workspace.adoption import enable_tools
from connectors.importing.catalogue import import_tools, read_catalogue
from connectors.models import Tool
from tests.connectors import installed
from tests.connectors.peers import connect

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("stop_programs")]


def test_the_file_pack_against_the_real_filesystem_server(office, tmp_path):
    (folder := tmp_path / "shared files").mkdir()
    (tmp_path / "outside.txt").write_text("Not shared.")
    office.install("files", folder=str(folder), command=str(installed.filesystem_server()))
    notes = folder / "notes #1.txt"

    office.do("files_create", path=notes.name, text="Grüße\r\n")
    assert office.propose("files_create", path=notes.name, text="Again")["reasons"] == ["That file already exists."]
    assert office.do("files_list")["result"] == [{"name": notes.name, "is_folder": False}]
    assert office.do("files_read", path=notes.name)["result"] == {"path": notes.name, "text": "Grüße\r\n"}
    assert office.do("files_describe", path=notes.name)["result"]["size"] == 9
    assert office.propose("files_read", path="../outside.txt")["status"] == "failed"

    replacing = office.do("files_replace", path=notes.name, text="New")
    assert notes.read_text() == "New"
    office.finish(office.undo(replacing))
    assert notes.read_bytes() == "Grüße\r\n".encode()

    waiting = office.propose("files_replace", path=notes.name, text="Mine")
    notes.write_text("Someone else's")
    assert (office.approve(waiting)["status"], notes.read_text()) == ("stale", "Someone else's")

    moving = office.do("files_move", path=notes.name, new_path="old.txt")
    assert [path.name for path in folder.iterdir()] == ["old.txt"]
    office.finish(office.undo(moving))
    assert list(folder.iterdir()) == [notes]
    assert not Tool.objects.filter(actions=None).exists()


def test_the_real_git_server_is_imported_and_commits_only_after_review(office, admin, tmp_path):
    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    git("init")
    git("config", "user.name", "Test")
    git("config", "user.email", "test@example.com")
    git("commit", "--allow-empty", "-m", "First")
    (tmp_path / "a.txt").write_text("one")
    git("add", "a.txt")
    program = str(installed.python_program("mcp-server-git"))
    connector = connect(kind="mcp", command=program, args=["--repository", str(tmp_path)], timeout_seconds=60)

    assert not any(offer.refusal for offer in read_catalogue(connector=connector, user=None))
    status, commit = import_tools(connector=connector, chosen=["git_status", "git_commit"], actor=admin)
    grants = {"used_by": ["support"], "reviewed_by": ["finance"], "agents": ["desk"]}
    enable_tools(risks={status: "read", commit: "high_stakes"}, with_suggestion=[], actor=admin, **grants)

    assert "a.txt" in str(office.do("git_status", repo_path=str(tmp_path))["result"])
    waiting = office.propose("git_commit", repo_path=str(tmp_path), message="Add a")
    assert (waiting["status"], git("log", "--format=%s")) == ("awaiting_review", "First\n")
    office.finish(waiting)
    assert git("log", "--format=%s") == "Add a\nFirst\n"
