"""A real Gitea on loopback, with two people who share one repository."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx2

from tests.connectors import installed
from tests.support.stack import free_port

SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = error
"""


class Gitea:
    def __init__(self, url, tokens):
        self.url, self.tokens = url, tokens
        self.call("ann", "POST", "/user/repos", name="support")
        self.call("ann", "PUT", "/repos/ann/support/collaborators/bo", permission="write")
        self._legal = self.call("ann", "POST", "/repos/ann/support/labels", name="legal", color="#aa0000")["id"]

    def call(self, person, method, path, **body):
        headers = {"Authorization": f"token {self.tokens[person]}"}
        reply = httpx2.request(method, f"{self.url}/api/v1{path}", headers=headers, json=body or None, trust_env=False)
        return reply.raise_for_status().json() if reply.content else None

    def issue(self, number, method="GET", under="", **body):
        return self.call("ann", method, f"/repos/ann/support/issues/{number}{under}", **body)

    def open_issue(self, title, *, legal=False):
        labels = [self._legal] if legal else []
        return self.call("ann", "POST", "/repos/ann/support/issues", title=title, labels=labels)["number"]


@contextmanager
def running_gitea():
    program, port = installed.gitea(), free_port()
    with tempfile.TemporaryDirectory(prefix="agentdesk-gitea-") as folder:
        (settings := Path(folder, "app.ini")).write_text(SETTINGS.format(port=port))
        options = {"cwd": folder, "env": {"HOME": folder, "PATH": f"{program.parent}:{os.defpath}"}}
        if os.getuid() == 0:  # Gitea does not run as root.
            options |= {"user": "nobody", "extra_groups": []}
            shutil.chown(folder, "nobody")
            shutil.chown(settings, "nobody")
        command = [program, "--work-path", folder, "--config", settings]

        def manage(*arguments):
            return subprocess.run(
                [*command, *arguments], check=True, stdout=subprocess.PIPE, text=True, **options
            ).stdout

        def token_of(name):
            account = ["--username", name, "--email", f"{name}@example.com", "--random-password"]
            manage("admin", "user", "create", *account, "--must-change-password=false")
            return manage(
                "admin", "user", "generate-access-token", "--username", name, "--scopes", "all", "--raw"
            ).split()[-1]

        manage("migrate")
        tokens = {name: token_of(name) for name in ("ann", "bo")}
        url = f"http://127.0.0.1:{port}"
        with installed.running([*command, "web"], f"{url}/api/v1/version", **options):
            yield Gitea(url, tokens)
