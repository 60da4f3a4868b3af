// The embedded chat: its screens, its composer and its live updates.
document.documentElement.style.setProperty("--brand", look.colour);
document.documentElement.style.setProperty("--on-brand", look.ink);

document.addEventListener("DOMContentLoaded", () => {
  const words = document.body.dataset;
  const [live, composer, locked] = ["[data-live]", ".composer", "#locked"].map((each) => document.querySelector(each));
  const { text, key, conversation } = composer.elements;
  const newKey = () => (key.value = crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const times = new Intl.DateTimeFormat([look.language], { dateStyle: "medium", timeStyle: "short" });
  let address = words.latest;
  let wantsFocus = false;

  let toastTimer;
  function toast(message) {
    const box = Object.assign(document.getElementById("toast"), { textContent: message, hidden: false });
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => (box.hidden = true), 8000);
  }

  // Whoever is no longer let in sees nothing of the conversation.
  function lock(message) {
    live.replaceChildren();
    locked.querySelector("p").textContent = message;
    [locked.hidden, composer.hidden] = [false, true];
    stream?.abort();
  }

  const thread = keepCurrent(live, async (part) => {
    const asked = address;
    try {
      const reply = await session.fetch(part === "latest" && !asked.includes("?") ? `${asked}?latest` : asked);
      const html = await reply.text();
      if (asked !== address) return;
      if (reply.status === 404 && asked !== words.latest) return void go(words.latest);
      if (!reply.ok) throw new Error(html);
      locked.hidden = true;
      if (!stream) listen();
      return html;
    } catch (error) {
      if (error instanceof Refused) return void lock(error.message);
      if (!live.children.length) lock(words.offline);
      throw error;
    }
  });

  function go(to) {
    address = to;
    live.replaceChildren();
    [locked.hidden, wantsFocus] = [true, document.hasFocus()];
    thread.follow(!to.endsWith("all/") && !to.endsWith("?all"));
    thread.refresh();
  }

  live.addEventListener("refreshed", () => {
    const screen = document.getElementById("screen")?.dataset;
    if (!screen) return;
    address = screen.address;
    conversation.value = screen.id;
    composer.hidden = screen.name === "history" || Boolean(screen.isClosed);
    composer.querySelector("[data-ask-for-person]").hidden = !screen.hasStaff;
    if (wantsFocus) focus();
    const news = `${screen.id}:${[...live.querySelectorAll("[data-news]")].slice(-3).map(({ id }) => id)}:${live.querySelectorAll("[data-awaited]").length}`;
    if (screen.id) tellSite({ kind: "state", news, isAwaiting: Boolean(live.querySelector("[data-awaited], [data-status=running]")) });
  });

  // A phone's keyboard would cover the outcome that they have come back to read.
  function focus() {
    wantsFocus = !live.children.length;
    const wouldCover = conversation.value && matchMedia("(pointer: coarse)").matches;
    (composer.hidden || wouldCover ? document.querySelector("[data-close]") : text).focus({ preventScroll: true });
  }

  // EventSource cannot send a token. A hidden tab has no stream, and every new stream starts with "*".
  let stream = null;
  async function listen() {
    const { signal } = (stream = new AbortController());
    while (!signal.aborted && !document.hidden) {
      try {
        const reply = await session.fetch(words.events, { signal });
        const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
        for (let rest = "", read; !(read = await reader.read()).done; ) {
          const lines = (rest + read.value).split("\n");
          rest = lines.pop();
          for (const topic of lines.filter((line) => line.startsWith("data: ")).map((line) => line.slice(6))) {
            document.body.dispatchEvent(new Event(topic === "*" ? "live:all" : `live:${topic}`));
          }
        }
        if (!reply.ok) thread.refresh();
      } catch {
        if (!signal.aborted && !session.stands) thread.refresh();
      }
      if (!signal.aborted) await new Promise((resolve) => setTimeout(resolve, 3000));
    }
    stream = null;
    if (!document.hidden && locked.hidden) thread.refresh();
  }
  document.addEventListener("visibilitychange", () => (document.hidden ? stream?.abort() : thread.refresh()));

  document.addEventListener("htmx:confirm", (event) => {
    if (session.stands) return;
    event.preventDefault();
    session.header().then(() => event.detail.issueRequest(true), (error) => (error instanceof Refused ? lock(error.message) : toast(words.offline)));
  });
  document.addEventListener("htmx:configRequest", ({ detail }) => (detail.headers.Authorization = `Bearer ${session.token}`));
  document.addEventListener("htmx:sendError", () => toast(words.offline));
  document.addEventListener("htmx:responseError", ({ detail: { xhr, requestConfig: { verb, path, elt, formData, headers } } }) => {
    if (xhr.status === 401 && !headers["X-Second-Try"]) { // Nothing was done, so it can be sent again in a new session.
      session.end();
      return setTimeout(() => htmx.ajax(verb, path, { source: elt, values: formData, headers: { "X-Second-Try": "yes" } }));
    }
    const type = xhr.getResponseHeader("Content-Type") ?? "";
    const isTold = xhr.status === 429 && type.includes("json");
    toast(type.startsWith("text/plain") ? xhr.responseText : isTold ? JSON.parse(xhr.responseText).detail : words.failed);
    thread.refresh();
  });
  document.addEventListener("htmx:load", ({ target }) => {
    for (const time of target.querySelectorAll("time")) time.textContent = times.format(new Date(time.dateTime));
  });

  // A form that is taller than the frame is shown from its top.
  live.addEventListener("htmx:afterSettle", ({ detail: { target, requestConfig } }) => {
    if (!target.matches("[data-offer]") || requestConfig.verb !== "get" || !live.lastElementChild.contains(target)) return;
    if (target.offsetHeight < innerHeight - composer.offsetHeight - document.querySelector("header").offsetHeight) return;
    thread.follow(false);
    target.scrollIntoView({ block: "start" });
  });

  document.addEventListener("click", (event) => {
    const within = (selector) => event.target.closest(selector);
    if (within("[data-go]")) go(within("[data-go]").dataset.go);
    else if (within("[data-close]")) tellSite({ kind: "close" });
    else if (within("[data-suggest]")) {
      text.value = within("[data-suggest]").textContent;
      composer.requestSubmit();
    } else if (within("a[href]:not([data-panel])")) Object.assign(within("a"), { target: "_blank", rel: "noopener noreferrer" });
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.isComposing && !document.querySelector("dialog[open]")) tellSite({ kind: "close" });
  }, { capture: true });

  // The key changes only once a message has arrived, so sending it again after a lost reply makes no second one.
  let sending = "";
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  });
  composer.addEventListener("htmx:beforeRequest", ({ detail }) => (sending = detail.elt === composer ? text.value : ""));
  composer.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
    if (detail.xhr.status >= 300) return;
    if (text.value.startsWith(sending)) text.value = text.value.slice(sending.length);
    newKey();
    thread.follow();
    text.focus();
  });
  composer.addEventListener("started", ({ detail }) => {
    conversation.value = detail.id;
    go(detail.address);
  });

  newKey();
  fromSite("opened", () => {
    focus();
    if (!locked.hidden) go(words.latest);
  });
  tellSite({ kind: "ready" });
  thread.refresh();
});
