import socket

import pytest

from agentdesk.stack.ports import free_port

CLOSED = f"127.0.0.1:{free_port()}"


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["migrate"], {}, "No `agentdesk up` is running"),
        (["migrate"], {"DATABASE_URL": f"postgresql://me:hush@{CLOSED}/desk"}, "The database cannot be reached"),
        (["check"], {"DATABASE_URL": "mysql://me:hush@db/desk"}, "DATABASE_URL must look like"),
        (["check"], {"AGENTDESK_DEMO": "perhaps"}, "AGENTDESK_DEMO must be true or false"),
        (["up", "--port", "0"], {"DATABASE_URL": f"postgresql://me:hush@{CLOSED}/desk"}, "DATABASE_URL cannot be used"),
        (["up", "--port", "0"], {"DATABASE_URL": "hush"}, "must look like postgresql://"),
        (["up", "--port", "0"], {"REDIS_URL": f"redis://:hush@{CLOSED}"}, "REDIS_URL cannot be used"),
        (["up", "--port", "70000"], {}, "Port 70000 cannot be used"),
        (["up", "--workers", "0"], {}, "--workers must be between"),
        (["up"], {"AGENTDESK_HOME": "output/home"}, "cannot be the home folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_one_line_that_names_the_cause(idle, arguments, env, message):
    (idle.folder / "output").touch()
    idle.env |= env
    done = idle.run(*arguments, check=False)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert message in line and "hush" not in line


def test_help_lists_our_commands_and_not_djangos(idle):
    listing = idle.run("--help").stdout
    assert "Start everything in the foreground" in listing and "Check the audit record" in listing
    assert "squashmigrations" not in listing


def test_a_busy_port_is_named(idle):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = idle.run("up", "--port", port, check=False)
    assert (done.returncode, done.stderr) == (1, f"Port {port} is already in use. Choose another with --port.\n")
