"""A restriction is there from a document's first moment, and follows its file."""

import shutil
from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from agentdesk.notifications import tasks
from agentdesk.notifications.models import Notification
from retrieval import ingestion
from retrieval.documents import set_readers
from retrieval.models import Document, Upload
from retrieval.rights import readable_documents
from tests.retrieval.test_sources import connect, resync, site  # noqa: F401

PAY = "The board agreed that the chief executive is paid 900,000 a year, and that the bonus depends on the merger."
EDITED = PAY.replace("900,000", "950,000") + " It is reviewed in May."
REWRITTEN = "Zebra crossings near our Leeds depot will be repainted."
OPEN = {"menu.txt": "Soup is served on Fridays.", "parking.txt": "Visitors park behind the gym."}


def sees(user):
    return set(readable_documents(user).filter(deleted_at=None).values_list("name", flat=True)) - OPEN.keys()


def limit(name, *groups):
    groups = Group.objects.filter(name__in=groups)
    set_readers(document=Document.objects.get(name=name), restricted=bool(groups), groups=groups, actor=None)


def told(admin, part="title"):
    tasks.deliver("news")
    return [each.news[part] for each in Notification.objects.filter(user=admin)]


@pytest.fixture(params=["folder", "bucket", "ingest"])
def share(request, tmp_path, policies, requester, reviewer, admin, connect, resync, site, drain, monkeypatch):  # noqa: F811
    """A folder with one file for finance only. After every stored batch, support must see nothing of it."""

    class Share:
        root = tmp_path / "share"

        def write(self, name, text):
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

        def move(self, old, new, text=None):
            self.write(new, text or (self.root / old).read_text())
            (self.root / old).unlink()

        def sync(self):
            call_command("ingest", self.root, collection="policies") if request.param == "ingest" else resync()
            drain()

    def bucket(asked):
        if key := asked.path.partition("?")[0].removeprefix("/docs").lstrip("/"):
            return 200, (share.root / key).read_bytes(), {}
        keys = (path.relative_to(share.root) for path in sorted(share.root.rglob("*.txt")))
        entries = (
            f"<Contents><Key>{key}</Key><ETag>{hash((share.root / key).read_text())}</ETag></Contents>" for key in keys
        )
        return 200, f"<ListBucketResult>{''.join(entries)}</ListBucketResult>".encode(), {}

    share, site.answer = Share(), bucket
    for name, text in {**OPEN, "board/pay.txt": PAY}.items():
        share.write(name, text)
    if request.param == "folder":
        connect(kind="folder", path=str(share.root))
    elif request.param == "bucket":
        connect(kind="s3", bucket="docs", endpoint=site.url)
    share.sync()
    limit("board/pay.txt", "finance")
    store = ingestion.versions.store

    def watched(origin, batch, *rest):
        remarks = store(origin, batch, *rest)
        assert not sees(requester) & {new.name for new in batch if "chief" in new.texts[0] or "Zebra" in new.texts[0]}
        return remarks

    monkeypatch.setattr(ingestion.versions, "store", watched)
    return share


def test_a_moved_or_copied_file_keeps_its_readers_and_others_stay_open(share, requester, reviewer, admin):
    shutil.copy(share.root / "board/pay.txt", share.root / "copy.txt")
    (share.root / "board").rename(share.root / "directors")
    share.write("holidays.txt", "Everyone has 28 days off.")
    share.sync()
    assert (sees(requester), told(admin)) == ({"holidays.txt"}, [])
    assert sees(reviewer) >= {"copy.txt", "directors/pay.txt"}


def test_a_file_that_is_moved_and_edited_keeps_its_readers(share, requester, reviewer, admin):
    share.move("board/pay.txt", "2027.txt", EDITED)
    share.sync()
    assert (sees(requester), "2027.txt" in sees(reviewer)) == (set(), True)
    assert told(admin) == ["New files in policies were restricted as a precaution"]


def test_a_file_that_is_moved_over_an_open_one_restricts_it(share, requester, find):
    share.move("board/pay.txt", "menu.txt")
    share.sync()
    assert "menu.txt" not in {hit.document for hit in find("chief executive bonus", requester).hits}


@pytest.mark.parametrize(("name", "text"), [("board/pay.txt", REWRITTEN), ("b.txt", PAY), ("c.txt", REWRITTEN)])
def test_a_file_that_was_missing_for_one_sync_comes_back_closed(share, requester, name, text):
    (share.root / "board/pay.txt").unlink()
    share.sync()
    share.write(name, text)
    share.sync()
    assert sees(requester) == set()


def test_a_file_that_may_be_a_vanished_one_waits_for_an_admin(share, policies, requester, reviewer, admin, client):
    share.move("board/pay.txt", "notes.txt", REWRITTEN)
    share.sync()
    share.sync()
    assert ("notes.txt" in sees(requester) | sees(reviewer), len(told(admin))) == (False, 1)
    client.force_login(admin)
    page = reverse("retrieval:precautions", args=[policies.pk])
    assert "it may be the restricted board/pay.txt" in client.get(page).text
    client.post(page, {"do": "open_all", "listed": Document.objects.values_list("pk", flat=True)})
    assert sees(requester) == {"notes.txt"}

    Document.objects.exclude(vanished_at=None).update(vanished_at=timezone.now() - timedelta(days=2))
    share.write("holidays.txt", "Everyone has 28 days off.")
    share.sync()
    assert sees(requester) == {"notes.txt", "holidays.txt"}


def test_a_file_that_moves_back_has_the_readers_it_was_last_given(share, requester, reviewer, make_user):
    share.move("board/pay.txt", "pay.txt")
    share.sync()
    chair = make_user("chair", "board", "support")
    limit("pay.txt", "board")
    share.move("pay.txt", "board/pay.txt", EDITED)
    share.sync()
    assert ("board/pay.txt" in sees(chair), sees(reviewer)) == (True, set())


@pytest.fixture(params=["page", "api", "ingest"])
def send(request, policies, requester, reviewer, admin, client, api, tmp_path):
    """Hands in a file, which only `ingest` reads at once. Returns the refusal, if there is one."""

    def run(name, text, readers=None):
        file = SimpleUploadedFile(name, text.encode())
        if request.param == "api":
            body = {"file": file, **({} if readers is None else {"read_by": readers})}
            reply = api(admin, "admin").post("/api/v1/collections/policies/uploads/", body, format="multipart")
        elif request.param == "page":
            client.force_login(admin)
            groups = Group.objects.filter(name=readers).values_list("pk", flat=True)
            body = {"file": file, "groups": groups, "people": "" if groups else (readers or "").removeprefix("user:")}
            reply = client.post(reverse("retrieval:upload", args=[policies.pk]), body, headers={"HX-Request": "true"})
        else:
            (tmp_path / name).write_text(text)
            flags = [] if readers is None else ["--read-by", readers]
            try:
                call_command("ingest", tmp_path / name, "--collection", "policies", *flags, stdout=StringIO())
            except CommandError as error:
                return str(error)
            return ""
        return reply.text if reply.status_code == 400 else ""

    return run


@pytest.mark.parametrize("readers", ["finance", "user:reviewer"])
def test_an_upload_is_restricted_from_the_start_and_no_version_lifts_that(
    send, drain, find, requester, reviewer, readers
):
    assert send("pay.txt", PAY, readers) == ""
    assert sees(requester) == set()
    send("pay.txt", REWRITTEN)  # The first may not have been read yet.
    drain()
    assert (find("zebra crossings", requester).hits, len(find("zebra crossings", reviewer).hits)) == ((), 1)


def test_the_same_file_again_can_restrict_it_and_another_name_does_not_open_it(send, drain, requester, reviewer):
    for name, text, readers in [
        ("a.txt", PAY, None),
        ("a.txt", PAY, "finance"),
        ("b.txt", PAY, None),
        ("c.txt", EDITED, None),
        ("a.md", REWRITTEN, None),
    ]:
        send(name, text, readers)
        drain()
    assert (sees(requester), sees(reviewer)) == (set(), {"a.txt", "b.txt", "c.txt", "a.md"})
    limit("c.txt")
    send("c.txt", EDITED + " Then it is published.")
    drain()
    assert sees(requester) == {"c.txt"}


def test_an_unknown_reader_stores_nothing(send):
    assert "finanse" in send("pay.txt", PAY, "finanse")
    assert (Document.objects.count(), Upload.objects.count()) == (0, 0)


@pytest.mark.parametrize("wrong", [{"read_by": ""}, {"restricted": "true"}])
def test_the_api_refuses_a_restriction_that_it_cannot_follow(policies, admin, api, wrong):
    body = {"file": SimpleUploadedFile("pay.txt", PAY.encode()), **wrong}
    reply = api(admin, "admin").post("/api/v1/collections/policies/uploads/", body, format="multipart")
    assert (reply.status_code, Upload.objects.count()) == (400, 0)


def test_a_shared_footer_restricts_nothing(add, requester):
    footer = "\n\n## Notice\n\n" + " ".join(
        f"Clause {number} of our terms applies to this page." for number in range(9)
    )
    add("menu.md", "## Menu\n\nSoup." + footer)
    add("pay.md", f"## Pay\n\n{PAY}" + footer)
    limit("pay.md", "finance")
    add("gym.md", "## Gym\n\nIt opens at six." + footer)
    assert sees(requester) == {"menu.md", "gym.md"}


BONUS = "# Bonus\nGannet bonus pool is 40,000 pounds, split among the riggers."


@pytest.mark.parametrize(
    ("name", "text", "inherits"),
    [
        ("owners/Bonus (1).md", REWRITTEN, True),
        ("owners/bonus-2.md", REWRITTEN, True),
        ("Bonus (1).md", "# Bonus\nGannet bonus pool is 46,000 now.", True),
        ("figures.md", "# Bonus\nGannet bonus pool is 46,000 now.", True),
        ("2027/bonus.md", "Riggers and painters share the pool from next spring.", True),
        ("welding/bonus.md", "# Welding\nWear the Cormorant visor when welding.", False),
        ("owners/swimming.md", "The pool is closed, and the riggers are mending its roof.", False),
    ],
)
def test_a_short_file_is_followed_by_its_name_or_its_words(add, requester, reviewer, name, text, inherits):
    add("owners/bonus.md", BONUS)
    limit("owners/bonus.md", "finance")
    add(name, text)
    assert (name in sees(requester), name in sees(reviewer)) == (not inherits, True)


def test_a_copy_beside_its_original_keeps_its_readers_whatever_it_says(share, requester, reviewer):
    share.write("board/pay - Copy.txt", REWRITTEN)
    share.write("canteen/pay.txt", "Lunch costs four pounds.")
    share.sync()
    assert (sees(requester), "board/pay - Copy.txt" in sees(reviewer)) == ({"canteen/pay.txt"}, True)


def test_an_open_file_stays_open_when_it_moves_after_a_restricted_one_vanished(share, requester, admin):
    (share.root / "board/pay.txt").unlink()
    share.sync()
    share.move("menu.txt", "lunch.txt")
    share.move("parking.txt", "visitors/pay.txt")
    share.sync()
    assert (sees(requester), told(admin)) == ({"lunch.txt", "visitors/pay.txt"}, [])
