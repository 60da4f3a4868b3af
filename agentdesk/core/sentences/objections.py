"""What is wrong with a value, before it is known what the value is called."""

from agentdesk.core.sentences import fixed, say


class Objection(str):
    """As a string it is the rest of an English sentence, for programs: `cause`, or what follows the key's `{field}`."""

    key: str
    values: dict[str, object]

    def __new__(cls, key: str, *, cause: str = "", **values: object) -> "Objection":
        objection = super().__new__(cls, cause or fixed(key, field="", **values).strip())
        objection.key, objection.values = key, values
        return objection

    def about(self, field: str = "") -> str:
        """The whole sentence, in the agent's words. One that stands beside its field need not name it."""
        return say(self.key, field=field or say("field.name.this_one"), **self.values)
