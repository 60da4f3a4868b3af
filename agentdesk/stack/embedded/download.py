"""Installs the server programs from conda-forge. Run as `python -m` with the prefix and the download cache."""

import asyncio
import fcntl
import os
import shutil
import sys
import threading
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve

from agentdesk.stack.embedded.programs import MARKER, PACKAGES


async def _install(prefix: Path, cache: Path) -> None:
    channel = os.environ.get("AGENTDESK_CONDA_CHANNEL") or "conda-forge"
    gateway = Gateway(cache_dir=cache / "index")
    records = await solve([channel], PACKAGES, gateway=gateway, virtual_packages=VirtualPackage.detect())
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"  {len(records)} packages, {megabytes:.0f} MB", flush=True)
    done = threading.Event()
    if not sys.stderr.isatty():  # A terminal gets progress bars instead.
        threading.Thread(target=_count, args=[prefix, len(records), done], daemon=True).start()
    await install(records, prefix, cache_dir=cache / "packages", show_progress=sys.stderr.isatty())
    done.set()


def _count(prefix: Path, total: int, done: threading.Event) -> None:
    while not done.wait(2):
        print(f"  {len(list(prefix.glob('conda-meta/*.json')))} of {total} installed", flush=True)


def main(prefix: Path, cache: Path) -> int:
    os.umask(0o022)  # Another account runs these programs when root starts them.
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / MARKER).exists():
            shutil.rmtree(prefix, ignore_errors=True)  # What an interrupted run left.
            try:
                asyncio.run(_install(prefix, cache))
            except Exception as error:
                print(f"  {' '.join(str(error).split())}", file=sys.stderr, flush=True)
                return 1
            (prefix / MARKER).touch()
    return 0


if __name__ == "__main__":
    os._exit(main(Path(sys.argv[1]), Path(sys.argv[2])))  # rattler's threads can abort an ordinary exit.
