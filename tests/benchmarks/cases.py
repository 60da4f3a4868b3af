"""`agentdesk test` on the retail policy, from a cold start to its exit: `python -m tests.benchmarks.cases`."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = Path(__file__).parents[2] / "docs/examples/retail-cases.yaml"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    command, seconds = [sys.executable, "-m", "agentdesk", "test", str(CASES), "-q", "--require-coverage"], []
    for _ in range(parser.parse_args().runs):
        with tempfile.TemporaryDirectory() as home:
            began = time.perf_counter()
            subprocess.run(command, env={**os.environ, "AGENTDESK_HOME": home}, check=True)
            seconds.append(time.perf_counter() - began)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"Start to exit: median {statistics.median(seconds):.1f} s, {min(seconds):.1f} to {max(seconds):.1f} s")
    print(f"Processor time of a run: {(used.ru_utime + used.ru_stime) / len(seconds):.1f} s")
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
