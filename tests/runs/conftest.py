from tests.chat.conftest import chat, guided  # noqa: F401
