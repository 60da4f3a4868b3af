// What every page does: local times, the current link, errors, one submit per click, and live updates.
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

function showTimes(within = document) {
  for (const time of within.querySelectorAll("time[data-style]")) {
    const moment = new Date(time.dateTime);
    const seconds = (moment - Date.now()) / 1000;
    const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
    time.title = absolute.format(moment);
    if (time.dataset.style === "absolute") time.textContent = time.title;
    else if (Math.abs(seconds) > 30 * 86400) time.textContent = day.format(moment);
    else if (unit) time.textContent = relative.format(Math.round(seconds / size), unit);
    else time.textContent = seconds > 5 ? "in under a minute" : "just now";
  }
}

function markCurrentLinks() {
  for (const nav of document.querySelectorAll(".nav")) {
    const matches = [...nav.querySelectorAll("a")].filter((link) =>
      link.pathname === "/" ? location.pathname === "/" : location.pathname.startsWith(link.pathname));
    matches.sort((a, b) => b.pathname.length - a.pathname.length)[0]?.setAttribute("aria-current", "page");
  }
}

let toastTimer;
function toast(text, tone = "danger") {
  const box = document.getElementById("toast");
  box.className = `toast notice ${tone}`;
  box.textContent = text;
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), 8000);
}

document.addEventListener("htmx:load", ({ target }) => { showTimes(target.parentElement ?? document); markCurrentLinks(); });
setInterval(showTimes, 30000);

// The admin's places can be more than a short window holds.
document.addEventListener("DOMContentLoaded", () => {
  markCurrentLinks();
  const place = document.querySelector(".area [aria-current]");
  place?.closest(".area").scrollTo(0, place.offsetTop - innerHeight / 2);
});

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const isPlain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  toast(isPlain ? xhr.responseText : "That did not work. Reload the page and try again.");
});
document.addEventListener("htmx:sendError", ({ detail }) => {
  if (detail.requestConfig.verb !== "get") toast("The server cannot be reached. What you typed is still here.");
});

document.addEventListener("click", ({ target }) => {
  const toggle = target.closest("[data-toggle]");
  toggle?.setAttribute("aria-expanded", toggle.getAttribute("aria-expanded") !== "true");
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.dataset.sent || (question && !confirm(question))) return event.preventDefault();
  form.dataset.sent = "yes";
  setTimeout(() => delete form.dataset.sent, 3000);
});

// An element listens with hx-trigger="live:TOPIC from:body, live:all from:body". A hidden tab has no stream, since
// a browser opens only six connections to one host. It catches up when shown: every new stream starts with "*".
let stream;
const raise = (topic) => document.body.dispatchEvent(new Event(topic === "*" ? "live:all" : `live:${topic}`));

// A busy inbox changes many times a second. The first change shows at once, and the rest together after each pause.
const INBOX_PAUSE = 2000;
let inboxPause, inboxIsBehind;

function refreshInbox() {
  if (inboxPause || !inboxIsBehind || document.hidden) return;
  // An element that htmx is replacing would lose the event, and the reply on its way may be older than the change.
  const isSwapping = document.querySelector(".htmx-request[hx-select], .htmx-added");
  inboxPause = setTimeout(() => { inboxPause = undefined; refreshInbox(); }, isSwapping ? 100 : INBOX_PAUSE);
  if (isSwapping) return;
  inboxIsBehind = false;
  raise("inbox");
}

function receive({ data: topic }) {
  if (topic !== "inbox") return raise(topic);
  inboxIsBehind = true;
  refreshInbox();
}

function listen() {
  stream?.close();
  if (document.hidden) return;
  stream = new EventSource(document.body.dataset.events);
  stream.onmessage = receive;
  stream.onerror = () => stream.readyState === EventSource.CLOSED && setTimeout(listen, 3000);
}

document.addEventListener("DOMContentLoaded", () => {
  if (!document.body.dataset.events) return;
  addEventListener("pageshow", listen);
  addEventListener("pagehide", () => stream?.close());
  document.addEventListener("visibilitychange", listen);
});
