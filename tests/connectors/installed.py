"""Real servers for the integration tests, each installed once into a temporary folder."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from tests.support.stack import wait_for

FOLDER = Path(tempfile.gettempdir()) / f"agentdesk-test-servers-{os.getuid()}"

_FROM_CONDA_FORGE = """
import asyncio, os, sys
from pathlib import Path
from rattler import VirtualPackage, install, solve

async def main(prefix, spec):
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=prefix.parent / "packages", show_progress=False)

asyncio.run(main(Path(sys.argv[1]), sys.argv[2]))
os._exit(0)
"""


def _once(name, commands):
    prefix = FOLDER / name
    if not (prefix / "complete").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        prefix.mkdir(parents=True)
        for command in commands(prefix):
            subprocess.run(list(map(str, command)), check=True)
        (prefix / "complete").touch()
    return prefix


def gitea():
    prefix = _once("gitea", lambda prefix: [[sys.executable, "-c", _FROM_CONDA_FORGE, prefix, "gitea 1.25.*"]])
    return prefix / "bin/gitea"


def filesystem_server():
    package = "@modelcontextprotocol/server-filesystem@2026.8.31"
    prefix = _once("node", lambda prefix: [["npm", "install", "--no-audit", "--no-fund", "--prefix", prefix, package]])
    return prefix / "node_modules/.bin/mcp-server-filesystem"


def python_program(name):
    def commands(prefix):
        # The provider uses an attribute that later releases of authlib have dropped.
        packages = ["mcp-server-git==2026.10.19", "oidc-provider-mock==0.3.4", "authlib<1.7"]
        return [[sys.executable, "-m", "venv", prefix], [prefix / "bin/pip", "install", "--quiet", *packages]]

    return _once("python", commands) / "bin" / name


@contextmanager
def running(command, url, **options):
    """Run a server until the block ends, from the moment that it answers at the URL."""

    def answers():
        assert process.poll() is None, f"{command[0]} has ended."
        with suppress(httpx2.TransportError):
            return httpx2.get(url, trust_env=False).is_success
        return False

    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            wait_for(answers, url)
            yield
        finally:
            process.kill()
