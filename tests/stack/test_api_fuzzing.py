import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.stack import Stack

pytestmark = [pytest.mark.integration, pytest.mark.timeout(900)]


def test_schemathesis_finds_no_server_error():
    with Stack(demo=True) as stack:
        # No admin scope: that could make the server call whatever address was generated.
        token = stack.token("requester", "use,decide")
        with stack.api("requester") as api:
            conversation = api.post("conversations/", json={"agent": "desk"}).json()["id"]
            action = api.get("actions/").json()["results"][0]["id"]
        (stack.folder / "schemathesis.toml").write_text(
            f'[[operations]]\ninclude-path-regex = "/conversations/"\nparameters = {{ "path.id" = "{conversation}" }}\n'
            f'[[operations]]\ninclude-path-regex = "/actions/"\nparameters = {{ "path.action_id" = "{action}" }}\n'
        )
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{stack.url}/api/v1/schema/"]
        options = ["--checks=not_a_server_error", "--max-examples=25", "--seed=1", "--phases=coverage,fuzzing"]
        done = subprocess.run(
            [*command, *options, "--request-timeout=60", f"--header=Authorization: Bearer {token}"],
            cwd=stack.folder,
            capture_output=True,
            text=True,
        )
        print(done.stdout)
        assert done.returncode == 0, done.stderr + stack.output
        assert "Traceback" not in stack.output
