// A conversation whose pieces keep themselves current. `load(part)` gives their HTML, or nothing if there is none to show.
function keepCurrent(live, load) {
  // Each piece is compared with what the server last sent for it, so a form that is being filled in is left alone.
  // One with `data-pieces` is made of pieces in turn: it is never replaced, so it keeps its focus and stays open.
  const sent = new Map();
  const hasPieces = (piece) => piece.hasAttribute("data-pieces");
  const note = (piece) => (hasPieces(piece) ? remember(piece) : sent.set(piece.id, piece.outerHTML));
  const remember = (section) => [...section.children].forEach(note);
  let following = live.hasAttribute("data-follow") && !location.hash;

  function show(element) {
    htmx.process(element);
    htmx.trigger(element, "htmx:load");
    return element;
  }

  function merge(fresh) {
    const section = document.getElementById(fresh.id);
    if (!section) {
      remember(fresh);
      live.append(fresh);
      return show(fresh);
    }
    Object.assign(section.dataset, fresh.dataset);
    const pieces = [...fresh.children];
    for (const old of [...section.children].filter((old) => !pieces.some(({ id }) => id === old.id))) {
      if (old.contains(document.activeElement)) Object.assign(section, { tabIndex: -1 }).focus({ preventScroll: true });
      old.remove();
    }
    let previous = null;
    for (const piece of pieces) {
      let current = document.getElementById(piece.id);
      if (current && hasPieces(piece)) merge(piece);
      else if (!current || sent.get(piece.id) !== piece.outerHTML) {
        note(piece);
        const hadFocus = current?.contains(document.activeElement);
        if (current) current.replaceWith(piece);
        else if (previous) previous.after(piece);
        else section.prepend(piece);
        if (!current && section.contains(document.activeElement)) piece.scrollIntoView({ block: "nearest" });
        current = show(piece);
        if (hadFocus) Object.assign(piece, { tabIndex: -1 }).focus({ preventScroll: true });
      }
      previous = current;
    }
  }

  let busy = false;
  let wanted = null;
  async function refresh(part = "all") {
    wanted = wanted === "all" ? wanted : part;
    if (busy) return;
    busy = true;
    while (wanted) {
      [part, wanted] = [wanted, null];
      try {
        const holder = Object.assign(document.createElement("template"), { innerHTML: (await load(part)) ?? "" });
        [...holder.content.children].forEach(merge);
        live.dispatchEvent(new Event("refreshed"));
      } catch {
        setTimeout(refresh, 3000);
      }
    }
    busy = false;
  }

  [...live.children].forEach(remember);
  for (const topic of ["chat", "actions", "handovers", "all"]) {
    document.body.addEventListener(`live:${topic}`, () => refresh());
  }
  document.body.addEventListener("live:draft", () => live.hasAttribute("data-follow") && refresh("latest"));

  if (live.hasAttribute("data-follow")) {
    const page = document.documentElement;
    let top = scrollY;
    addEventListener("scroll", () => {
      const atEnd = page.scrollHeight - innerHeight - scrollY < 40;
      following = atEnd || (following && scrollY >= top);
      top = scrollY;
    });
    const isFillingIn = () => document.activeElement.matches(".offer :is(input, select, textarea)");
    live.addEventListener("htmx:afterRequest", ({ detail }) => {
      if (detail.xhr.status === 204 && live.lastElementChild.contains(detail.elt)) following = true;
    });
    // What the person unfolds stays where it is.
    live.addEventListener("click", ({ target }) => target.closest("summary") && (following = false));
    new ResizeObserver(() => following && !isFillingIn() && scrollTo(0, page.scrollHeight)).observe(live);
  }

  return { refresh, follow: (isWanted = true) => (following = isWanted) };
}
