"""One sync: list the source, index what changed, and remove what is gone."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import DateTimeField, F, Q, Value
from django.db.models.functions import Least
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string

from agentdesk.core import audit, leases, live
from agentdesk.core.errors import Refusal, Unavailable
from agentdesk.core.specs import duration
from agentdesk.core.values import clean_text
from connectors.outcomes import CallFailed
from retrieval import progress
from retrieval.arrivals import PATIENCE, Arrivals
from retrieval.citations import cited_by_open_actions
from retrieval.documents import delete_documents
from retrieval.ingestion import LONGEST_NAME, Incoming, document_name, ingest
from retrieval.models import Collection, DocumentVersion, Source
from retrieval.notices import Notice, notice_given
from retrieval.omissions import note_skipped
from retrieval.outcomes import Outcome, Result, tally
from retrieval.sources import renaming
from retrieval.sources.listing import Listing
from retrieval.sources.missing import MISSING, in_doubt
from retrieval.sources.saving import spec_of
from retrieval.sources.scheduling import due

logger = logging.getLogger(__name__)

_LEASE_SECONDS = 300
_AFTER_A_PROBLEM = timedelta(minutes=5)
_FAILURES_NAMED = 3
_PROGRESS_EVERY = timedelta(seconds=10)
_IN_PART, _NOT_REREAD, _SKIPPED = "read in part", "could not be read again", "skipped"
_NO_NEWS = {Result.UNCHANGED, Result.POSTPONED, Result.EMPTY, _IN_PART, _NOT_REREAD, _SKIPPED}


def sync(source_id: int, *, remove_missing: bool = False) -> bool:
    """Sync a source if it is due and no other worker has it. Return whether this call did."""
    started = timezone.now()
    row = Source.objects.filter(pk=source_id)
    if (source := row.select_related("collection").first()) is None:
        return False
    fields = {"due_at": started + duration(source.every), "progress": ""}
    if not (ticket := leases.take(due().filter(pk=source_id), _LEASE_SECONDS, **fields)):
        return False
    live.announce("knowledge")
    results: Counter[str] = Counter()
    failed: dict[str, str] = {}
    problem = ""
    try:
        with ticket.renewing():
            _Sync(source, results, failed).run(remove_missing)
    except (Refusal, CallFailed) as failure:
        problem = clean_text(str(failure))
    except Exception:
        logger.exception("Syncing the source %s failed", source)
        problem = "The sync failed unexpectedly. The server's log has the cause."
    with transaction.atomic():
        row.update(summary=tally(results), failures=_in_words(failed), progress="")
        ticket.drop()
        unpaused = row.exclude(due_at=None)
        unpaused.update(problem=problem)
        if problem:
            unpaused.update(due_at=Least(F("due_at"), Value(timezone.now() + _AFTER_A_PROBLEM, DateTimeField())))
        else:
            row.update(checked_at=started)
        if problem and not source.problem:
            path = reverse("retrieval:sources", args=[source.collection_id])
            notice_given.fire(Notice(f"The source {source} of {source.collection} needs attention", problem, path))
        if problem != source.problem or results.keys() - _NO_NEWS:
            payload = {"results": results, "problem": problem}
            audit.record("source.synced", actor=None, payload=payload, refs=[audit.ref(source)])
        Collection.objects.filter(pk=source.collection_id).update(changed_at=timezone.now())
        live.announce("knowledge")
    return True


def _in_words(failed: dict[str, str]) -> str:
    lines = [f"{name[:LONGEST_NAME]}: {problem}" for name, problem in list(failed.items())[:_FAILURES_NAMED]]
    more = len(failed) - len(lines)
    return clean_text("\n".join([*lines, f"And {more} more."] if more else lines))


class _Sync:
    def __init__(self, source: Source, results: Counter[str], failed: dict[str, str]) -> None:
        self.source, self.results, self.failed = source, results, failed
        self.documents = source.documents.filter(deleted_at=None)
        self.with_text = self.documents.exclude(current=None).count()
        self.problems = dict(self.documents.exclude(problem="").values_list("name", "problem"))
        wanted = self.documents.outdated() | self.documents.filter(retry_at__lte=timezone.now())
        cited = wanted.filter(problem="", pk__in=cited_by_open_actions())
        self.postponed = set(cited.values_list("name", flat=True))
        # With no marker, a file is fetched whatever its source says of it.
        self.markers = dict(self.documents.values_list("name", "marker"))
        self.markers |= dict.fromkeys(set(wanted.values_list("name", flat=True)) - self.postponed, "")
        self.first_problem = ""
        self.listed: set[str] = set()
        self.unchanged: list[str] = []
        self.report = progress.stored_in(Source.objects.filter(pk=source.pk))
        self.shown_at = self.started = timezone.now()

    def run(self, remove_missing: bool) -> None:
        versions = DocumentVersion.objects.filter(document__source=self.source, document__current=F("pk"))
        listing = Listing(not self.source.from_web, self.markers, versions, self._show_progress)
        files = import_string(settings.SOURCE_KINDS[self.source.kind])(spec_of(self.source), listing)
        changed, collection = self._changed(files, listing), self.source.collection
        arrivals = Arrivals(collection, listed_before=Q(source=self.source), are_records=self.source.kind == "records")
        for outcome in ingest(
            collection=collection,
            files=changed,
            actor=None,
            source=self.source,
            arrivals=arrivals,
            progress=self.report,
        ):
            self._count(outcome)
        found = set(self.results)
        self._note_omissions(listing)
        self.documents.filter(name__in=self.unchanged).update(checked_at=self.started)
        patience = max(PATIENCE, 3 * duration(self.source.every))
        closed = arrivals.finish(self.listed, is_whole=not listing.gaps, patience=patience)
        if listing.gaps:
            raise Unavailable(f"Only part of it could be listed, so nothing was removed. {listing.gaps[0]}")
        # An unmounted disk, a lost permission and a broken site all look like a source with nothing readable in it.
        # Files without text are no fault, though, where there never was any.
        if found <= {Result.FAILED, Result.EMPTY} and (found != {Result.EMPTY} or self.with_text):
            cause = f"Nothing in it could be read. {self.first_problem}" if found else "It lists no documents."
            raise Unavailable(f"{cause} What it held before is kept." if self.markers else cause)
        if closed:
            self.results["closed as a precaution"] = len(closed)
        if gone := (self.markers.keys() - self.listed).intersection(self.documents.values_list("name", flat=True)):
            self._remove(gone, [] if remove_missing else in_doubt(self.source, gone, known=self.with_text))

    def _count(self, outcome: Outcome) -> None:
        self.results[outcome.result] += 1
        # A file that has lost its text is still answered from as it was.
        is_emptied = outcome.result == Result.EMPTY and self.documents.filter(name=outcome.name, current__isnull=False)
        if outcome.result == Result.FAILED or is_emptied:
            self.failed[outcome.name] = outcome.problem
        self.first_problem = self.first_problem or (outcome.problem and f"{outcome.name}: {outcome.problem}")

    def _note_omissions(self, listing: Listing) -> None:
        note_skipped(self.source.collection, listing.skipped, source=self.source)
        for words, documents in {
            _IN_PART: self.documents.read_in_part(),
            _NOT_REREAD: self.documents.exclude(reread_problem=""),
        }.items():
            self.results.update(words for name in documents.values_list("name", flat=True) if name in self.listed)
        self.results.update(_SKIPPED for _ in listing.skipped)

    def _remove(self, gone: set[str], kept: list[str]) -> None:
        if names := gone.difference(kept):
            self.results["removed"] = delete_documents(documents=self.documents.filter(name__in=names), actor=None)
        if kept:
            self.documents.filter(name__in=kept).update(problem=MISSING, marker="", failed_hash="")
            raise Unavailable(
                f"It no longer lists {len(kept)} of its documents, such as {min(kept)}. They are kept, in case that is "
                "a fault. If it is meant, remove them on the Sources page, or with sync --remove-missing."
            )

    def _changed(self, files: Iterable[Incoming], listing: Listing) -> Iterator[Incoming]:
        may_rename, new = self.source.kind != "records" and renaming.dated(self.source).exists(), []
        for file in files:
            self._show_progress()
            self.listed.add(name := document_name(file.name))
            is_same = file.marker and file.marker == self.markers.get(name)
            if is_same and name in self.problems:
                self._count(Outcome.of_failure(name, self.problems[name]))
            elif is_same:
                self.unchanged.append(name)
                self.results[Result.POSTPONED if name in self.postponed else Result.UNCHANGED] += 1
            elif may_rename and name not in self.markers:
                new.append(file)  # Only the end of the listing tells whether it has moved or was copied.
            else:
                yield file
        for file in new if listing.gaps else renaming.following_moves(self.source, new, self.listed):
            self._show_progress()
            yield file

    def _show_progress(self) -> None:
        if timezone.now() - self.shown_at > _PROGRESS_EVERY:
            self.shown_at = timezone.now()
            if not Source.objects.filter(pk=self.source.pk).exists():
                raise Unavailable("The source was deleted during its sync.")
            self.report("So far", tally(self.results) or "listing its files")
