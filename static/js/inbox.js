// The inbox swaps its list and its pane, and never loads a page. The address, the title and the marked row are
// worked out from what is on show, after each swap, so they cannot run ahead of a slow one or a failed one.
(() => {
  const REVIEW = /\/review\/[0-9a-f-]{36}\/$/;
  const byId = (id) => document.getElementById(id);
  const rows = () => [...document.querySelectorAll("[data-row]")];
  const openAddress = () => byId("shown")?.dataset.address;
  const rowOf = (address) => rows().find((row) => row.pathname === address);
  const listQuery = () => byId("queue")?.dataset.query ?? location.search;
  const isShown = (element) => element?.checkVisibility();
  const comments = new Map(); // Half-typed ones, by their field and the address of their action.
  const fields = () => document.querySelectorAll("#comment, #message");
  let move; // The change of pane that is on its way.
  let lastPlace = 0; // Where the open action's row was, if it has left the list.
  let listScroll = 0;
  let ahead; // The review of the next row, fetched while this one is read.
  let aheadTimer;

  function showPlace(isNewEntry) {
    if (byId("shown").hidden) return; // Back or Forward is on its way.
    const open = openAddress();
    const list = byId("queue")?.dataset;
    const address = open ? open + listQuery() : list.address;
    const isNew = isNewEntry && address !== location.pathname + location.search;
    history[isNew ? "pushState" : "replaceState"]({ open, list: list?.address }, "", address);
    document.title = `${open ? byId("shown").ariaLabel : list.title} · agentdesk`;
    markRow(move?.address ?? open);
  }

  function markRow(address) {
    for (const [place, row] of rows().entries()) {
      const mark = row.pathname === address ? "true" : null;
      if (row.ariaCurrent !== mark) row.ariaCurrent = mark;
      if (mark) lastPlace = place;
    }
  }

  const revealRow = () => rows().find((row) => row.ariaCurrent)?.parentElement.scrollIntoView({ block: "nearest" });

  async function loadList(address, isNewEntry) {
    const list = byId("list");
    list.toggleAttribute("data-new-entry", isNewEntry);
    await htmx.ajax("GET", address, { source: list, target: list, swap: "innerHTML" }).catch(() => {});
    showPlace(false);
    if (isNewEntry && document.activeElement === document.body) rows()[0]?.focus();
    revealRow();
  }

  async function go(address, { values, isReturn } = {}) {
    if (move?.values) return; // A decision is never abandoned halfway.
    const pane = byId("pane");
    const ready = !move && !values && !isReturn && ahead?.url === address + listQuery() && ahead;
    ahead = undefined;
    const mine = (move = { address, values, isReturn, from: openAddress() });
    if (isShown(byId("list"))) listScroll = scrollY;
    pane.ariaBusy = "true";
    const request = { source: pane, target: pane, swap: "innerHTML settle:0ms", values };
    const query = isReturn ? location.search : listQuery();
    const answer = ready ? showReady(ready) : htmx.ajax(values ? "POST" : "GET", address + query, request).catch(() => {});
    markRow(address); // While the server works.
    revealRow();
    await answer;
    if (move !== mine) return;
    move = undefined;
    pane.ariaBusy = null;
    if (isReturn && !mine.hasArrived) return location.reload();
    markRow(openAddress());
  }

  async function fetchAhead() {
    const from = openAddress();
    const below = rowOf(from) && rows()[rows().indexOf(rowOf(from)) + 1];
    if (!below || move) return;
    const url = below.pathname + listQuery();
    const reply = await fetch(url, { headers: { "HX-Request": "true", "HX-Target": "pane" } }).catch(() => {});
    const html = reply?.ok && (await reply.text().catch(() => {}));
    if (html && !move && from === openAddress()) ahead = { url, html };
  }

  // It may be minutes old, so it asks at once whether anything has changed. A decision names what it was shown.
  function showReady({ url, html }) {
    leave();
    htmx.swap(byId("pane"), html, { swapStyle: "innerHTML", settleDelay: 0 });
    arrive(new URL(url, location));
    setTimeout(() => document.body.dispatchEvent(new Event("live:actions")), 50);
  }

  function leave() {
    for (const field of fields()) {
      if (move.values?.has(field.name)) comments.delete(field.id + move.from);
      else comments.set(field.id + move.from, field.value);
      field.remove(); // A live update preserves it by its id, and would put it under the next action.
    }
  }

  function arrive(url) {
    const { from, values, isReturn } = move;
    const open = (move.address = openAddress());
    move.hasArrived = true;
    for (const field of fields()) {
      if (field.value === (field.dataset.filled ?? "")) field.value = comments.get(field.id + open) || field.value;
    }
    showPlace(!isReturn);
    if (open !== from) {
      byId("pane").scrollTo(0, 0);
      scrollTo(0, open ? 0 : listScroll);
    }
    const landing = byId("pane").querySelector("[autofocus]") ?? byId("shown");
    (isShown(landing) ? landing : (rowOf(from) ?? byId("queue-tabs").querySelector("[aria-current]"))).focus({ preventScroll: landing === byId("shown") });
    document.dispatchEvent(new Event("inbox:moved"));
    clearTimeout(aheadTimer);
    aheadTimer = setTimeout(fetchAhead, 400);
    if (!byId("queue") || isReturn) return;
    const list = new URL(byId("queue").dataset.address, location);
    const page = url.searchParams.get("page") ?? "1";
    if (open && page !== (list.searchParams.get("page") ?? "1")) {
      list.searchParams.set("page", page);
      loadList(list.pathname + list.search, false);
    } else if (values) htmx.trigger("#queue", "refresh");
    else if (open) revealRow();
  }

  function step(by) {
    const all = rows();
    const place = all.findIndex((row) => row.pathname === (move?.address ?? openAddress()));
    const row = place >= 0 ? all[place + by] : openAddress() ? all[lastPlace + Math.min(by, 0)] : all[0];
    if (row) return go(row.pathname);
    // The neighbour may be on another page of the list.
    if (openAddress() && !move && document.querySelector(".inbox-pages")) go(openAddress() + (by > 0 ? "next/" : "previous/"));
  }

  const closePane = () => go(new URL(byId("queue").dataset.address, location).pathname);

  document.addEventListener("click", (event) => {
    if (event.target.closest("#dismiss")) return byId("said").replaceChildren();
    const link = event.target.closest("#main.inbox a[href]");
    if (!link || link.target || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    if (link.dataset.step) step(Number(link.dataset.step));
    else if ("back" in link.dataset) closePane();
    else if ("list" in link.dataset) loadList(link.pathname + link.search, true);
    else if (link.origin === location.origin && REVIEW.test(link.pathname) && !link.hash) go(link.pathname);
    else return;
    event.preventDefault();
  });

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || !form.matches("#pane form[method=post]")) return;
    const { pathname } = new URL(form.getAttribute("action") ?? openAddress(), location);
    if (!REVIEW.test(pathname)) return;
    event.preventDefault();
    delete form.dataset.sent; // `move` stops a second one, and only until the first is answered.
    const values = new FormData(form, event.submitter);
    const place = rows().indexOf(rowOf(pathname));
    if (place >= 0) values.set("below", rows()[place + 1]?.id.replace("row-", "") ?? "");
    if (!move) go(pathname, { values });
  });

  document.addEventListener("keydown", ({ key, target, repeat, ctrlKey, metaKey, altKey }) => {
    if (!byId("queue") || ctrlKey || metaKey || altKey || target.matches("input, textarea, select")) return;
    const by = { j: 1, k: -1 }[key.toLowerCase()];
    if (by && !(repeat && move)) step(by);
    if (key.toLowerCase() === "u") isShown(byId("list")) ? (rowOf(openAddress()) ?? rows()[0])?.focus() : closePane();
  });

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.target.id !== "pane") return;
    // A refusal comes as the same review, with its reason and what was typed. Anything else is left to the toast.
    detail.shouldSwap = Boolean(move) && detail.serverResponse.includes('id="shown"');
    detail.isError = !detail.shouldSwap;
    if (detail.shouldSwap) leave();
  });

  document.addEventListener("htmx:afterSwap", ({ target, detail }) => {
    if (target.id === "pane" && detail.xhr) arrive(new URL(detail.xhr.responseURL));
    else if (target.id === "list" || target.id === "queue") showPlace(target.hasAttribute("data-new-entry"));
  });

  document.addEventListener("htmx:sendError", ({ target, detail }) => {
    const isAskedFor = target.matches("#pane, #list, .inbox-filters");
    if (isAskedFor && detail.requestConfig.verb === "get") toast("The server cannot be reached. Try again in a moment.");
  });

  // A late answer for a review that has gone would put its record, or its warnings, into the next one.
  document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
    if (target.matches?.("#pane .htmx-request") && move) htmx.trigger(target, "htmx:abort");
  });

  addEventListener("popstate", ({ state }) => {
    if (!byId("pane") || !state) return;
    if (move?.values) return location.reload();
    const list = byId("queue")?.dataset.address;
    if (state.open !== openAddress() || move) {
      byId("shown").hidden = true; // The address has changed already.
      go(location.pathname, { isReturn: true });
    }
    if (state.list !== list) loadList(state.list, false);
  });

  document.addEventListener("DOMContentLoaded", () => {
    if (!byId("pane")) return;
    history.replaceState({ open: openAddress(), list: byId("queue")?.dataset.address }, "");
    markRow(openAddress());
    revealRow();
  });
})();
