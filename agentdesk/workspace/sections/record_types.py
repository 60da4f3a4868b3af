from agentdesk.core import audit
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.section import Author, Section
from connectors.models import RecordType
from connectors.records import RecordTypeSpec, describe_record_type, save_record_type


class RecordTypes(Section[RecordType, RecordTypeSpec]):
    key = "record_types"
    noun = "record type"
    order = 45
    model = RecordType
    spec = RecordTypeSpec
    audits_itself = True

    def describe(self, row: RecordType) -> Entry:
        return describe_record_type(row)

    def save(self, spec: RecordTypeSpec, author: Author) -> RecordType:
        return save_record_type(spec=spec, actor=author.actor)

    def delete(self, row: RecordType, author: Author) -> None:
        payload = {"name": row.name, "before": self.describe(row), "after": None}
        audit.record("record_type.deleted", actor=author.actor, payload=payload)
        row.delete()


section = RecordTypes()
