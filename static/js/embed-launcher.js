// Runs on the company's page: the button, the frame, and the assertion that the frame asks for.
// The server calls this function with the embed's settings. It changes nothing on the page but its own element.
function launch({ name, title, words, origins, colour, ink, language, direction }) {
  const script = document.currentScript;
  const address = new URL(".", script.src);
  if (!origins.includes(location.origin)) return console.error(`agentdesk: ${location.origin} is not among the origins of the embed ${name}.`);

  // The frame can store nothing where third-party cookies are blocked, so what must last is kept on this site.
  const slot = (store, key) => ({
    get: () => { try { return window[store].getItem(`agentdesk:${name}:${key}`); } catch { return null; } },
    set: (value) => { try { window[store][value ? "setItem" : "removeItem"](`agentdesk:${name}:${key}`, value); } catch {} },
  });
  const [visitor, seen, wasOpen] = [slot("localStorage", "visitor"), slot("localStorage", "seen"), slot("sessionStorage", "open")];

  const make = (tag, attributes, parent) => {
    const element = tag === "svg" || tag === "path" ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    return parent ? parent.appendChild(element) : element;
  };
  const host = make("agentdesk-chat", { lang: language, dir: direction });
  const root = host.attachShadow({ mode: "open" });
  const button = make("button", { type: "button", "aria-haspopup": "dialog" }, root);
  const outline = make("path", {}, make("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, button));
  const dialog = make("dialog", { "aria-label": title }, root);
  const phone = matchMedia("(max-width: 32rem), (max-height: 28rem)");
  const styles = new CSSStyleSheet();
  styles.replaceSync(`
    :host { all: initial !important; position: absolute !important; }
    button { all: unset; position: fixed; inset: auto; inset-block-end: 20px; inset-inline-end: 20px; z-index: 2147483000; display: grid; place-items: center;
      width: 56px; height: 56px; border-radius: 50%; background: ${colour}; color: ${ink}; box-shadow: 0 4px 16px #0004; cursor: pointer; }
    button:focus-visible { outline: 2px solid #000; outline-offset: 2px; box-shadow: 0 0 0 2px #fff; }
    button[data-news]::after { position: absolute; top: 0; right: 0; width: 12px; height: 12px; border: 2px solid #fff; border-radius: 50%; background: #d92d20; content: ""; }
    svg { width: 26px; height: 26px; fill: none; stroke: currentcolor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
    dialog { position: fixed; inset: auto; inset-block-end: 88px; inset-inline-end: 20px; z-index: 2147483000; width: 400px; height: min(680px, 100dvh - 108px); max-width: none; max-height: none;
      margin: 0; padding: 0; overflow: hidden; border: 0; border-radius: 16px; color-scheme: light dark; box-shadow: 0 0 0 1px #8883, 0 12px 40px #0004; }
    iframe { display: block; width: 100%; height: 100%; border: 0; }
    @media ${phone.media} { dialog { inset: 0; width: 100%; height: 100%; border-radius: 0; } }
    @media print { button, dialog { display: none !important; } }`);
  root.adoptedStyleSheets = [styles];

  let frame;
  let latest = { news: "", isAwaiting: false };
  const tell = (message) => frame?.contentWindow.postMessage(message, address.origin);
  const load = () => (frame ??= make("iframe", { src: address, title, sandbox: "allow-scripts allow-same-origin allow-forms allow-popups allow-popups-to-escape-sandbox" }, dialog));

  // While something is awaited, each page loads the frame unseen, so that the button can show when it has come.
  function draw() {
    if (dialog.open && latest.news) seen.set(latest.isAwaiting && latest.news);
    const hasNews = !dialog.open && Boolean(latest.news && seen.get()) && seen.get() !== latest.news;
    button.toggleAttribute("data-news", hasNews);
    Object.assign(button, { ariaExpanded: dialog.open, ariaLabel: words[dialog.open ? "close" : hasNews ? "news" : "open"] });
    outline.setAttribute("d", dialog.open ? "M6 9l6 6 6-6" : "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-7l-5 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z");
  }

  let wantsFocus = false;
  function open() {
    load();
    if (!dialog.open) dialog[phone.matches ? "showModal" : "show"]();
    frame.focus();
    wantsFocus = true;
    if (frame.dataset.ready) tell({ kind: "opened" });
    wasOpen.set("yes");
    draw();
  }

  function close() {
    dialog.close();
    button.focus();
  }

  // Someone who is not signed in has no assertion. A backend that fails must not pass for that.
  async function assertion() {
    const { assertion: given, assertionUrl } = script.dataset;
    if (!assertionUrl) return given || null;
    const reply = await fetch(assertionUrl, { credentials: "include", cache: "no-store", redirect: "manual" });
    if (reply.type === "opaqueredirect" || [401, 403].includes(reply.status)) return null;
    if (!reply.ok) throw new Error(`${assertionUrl} answered ${reply.status}.`);
    return (await reply.text()).trim() || null;
  }

  addEventListener("message", async ({ source, origin, data }) => {
    if (!frame || source !== frame.contentWindow || origin !== address.origin) return;
    if (data.kind === "who") tell({ kind: "you", ...(await assertion().then((found) => ({ assertion: found, visitor: visitor.get() }), (error) => ({ error: String(error) }))) });
    else if (data.kind === "visitor") visitor.set(data.visitor);
    else if (data.kind === "close") close();
    else if (data.kind === "state") {
      latest = data;
      draw();
    } else if (data.kind === "ready") {
      frame.dataset.ready = "yes";
      if (wantsFocus && dialog.open) tell({ kind: "opened" });
    }
  });
  button.addEventListener("click", () => (dialog.open ? close() : open()));
  dialog.addEventListener("close", () => {
    wasOpen.set(dialog.open && "yes");
    draw();
  });

  function reset() {
    frame?.remove();
    [frame, latest, wantsFocus] = [undefined, { news: "", isAwaiting: false }, false];
    visitor.set(null);
    seen.set(null);
    if (dialog.open) load();
    draw();
  }

  function start() {
    document.body.append(host);
    dialog.open = Boolean(wasOpen.get()) && !phone.matches; // Unlike show(), this leaves the focus where it is.
    if (dialog.open || seen.get()) load();
    draw();
    window.agentdesk = { open, close, reset };
  }
  if (document.body) start();
  else addEventListener("DOMContentLoaded", start);
}
