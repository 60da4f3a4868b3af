"""A scratch copy of the sample store, as the target of the shipped evaluation suites."""

from pathlib import Path

from starlette.types import ASGIApp

from agentdesk.demo.store.app import create_app
from agentdesk.demo.store.database import Database
from agentdesk.demo.store.sample import State, sample_state


class ScratchStore(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.app: ASGIApp = create_app(self)

    def initial(self) -> State:
        return sample_state()
