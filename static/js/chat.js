// The chat's pages: a thread that keeps itself current, and forms and a composer that lose nothing.
document.addEventListener("DOMContentLoaded", () => {
  const live = document.querySelector("[data-live]");
  const composer = document.querySelector("[data-composer]");

  // A step such as "Hand back" takes this page away, and its own redirect must not be cut short by a reload.
  let leaving = false;
  addEventListener("submit", (event) => (leaving ||= !event.defaultPrevented && event.target.method === "post"));
  addEventListener("pageshow", () => (leaving = false));

  const thread = live && keepCurrent(live, async (part) => {
    const address = location.pathname + (part === "latest" ? "?latest" : location.search);
    const reply = await fetch(address, { headers: { "HX-Request": "true" } });
    if (reply.status === 401 || reply.status === 404) return void (leaving || location.reload());
    if (!reply.ok) throw new Error(reply.statusText);
    return reply.text();
  });

  // Edits to a form stay in this tab, secrets excepted. After a reload the server draws the form with them.
  if (live) {
    const slotOf = (element) => `edits:${element.closest("[data-offer]")?.id}`;
    const keep = ({ target }) => {
      const form = target.closest("form.offer");
      if (!form) return;
      const edits = [...new FormData(form)].filter(([name]) => form.elements[name].type !== "password");
      sessionStorage.setItem(slotOf(form), JSON.stringify(edits));
    };
    live.addEventListener("input", keep);
    live.addEventListener("htmx:configRequest", ({ detail }) => {
      const edits = detail.elt.matches("[data-offer]") && sessionStorage.getItem(slotOf(detail.elt));
      if (!edits) return;
      Object.assign(detail, { verb: "post", useUrlParams: false });
      detail.headers["Content-Type"] = "application/x-www-form-urlencoded";
      for (const [name, value] of [...JSON.parse(edits), ["restore", "yes"]]) detail.formData.append(name, value);
    });
    live.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
      if (detail.xhr.status === 204) sessionStorage.removeItem(slotOf(detail.elt));
    });
  }

  if (composer) {
    const { text, key, files } = composer.elements;
    const slot = `draft:${location.pathname}`;
    const keep = () => sessionStorage.setItem(slot, text.value);
    let sending = "";
    let chosen = [];
    let sendingFiles = [];

    // The input holds only the latest choice, so the list is kept here and written back to it.
    function choose(wanted) {
      const transfer = new DataTransfer();
      chosen = [...new Map(wanted.map((file) => [`${file.name}/${file.size}`, file])).values()];
      chosen.forEach((file) => transfer.items.add(file));
      files.files = transfer.files;
      const list = composer.querySelector("[data-chosen-files]");
      list.replaceChildren(...chosen.map(chipFor));
      list.hidden = !chosen.length;
    }

    function chipFor(file) {
      const chip = composer.querySelector("[data-chosen-file]").content.cloneNode(true);
      chip.querySelector("span").textContent = file.name;
      chip.querySelector("button").ariaLabel = `Remove ${file.name}`;
      chip.querySelector("button").addEventListener("click", () => {
        choose(chosen.filter((each) => each !== file));
        text.focus();
      });
      return chip;
    }

    text.value ||= sessionStorage.getItem(slot) ?? "";
    text.addEventListener("input", keep);
    if (files) {
      files.addEventListener("change", () => choose([...chosen, ...files.files]));
      composer.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
      composer.addEventListener("drop", (event) => {
        if (!event.dataTransfer.files.length) return;
        event.preventDefault();
        choose([...chosen, ...event.dataTransfer.files]);
      });
    }
    text.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      composer.requestSubmit();
    });
    composer.addEventListener("htmx:beforeRequest", ({ detail }) => {
      [sending, sendingFiles] = detail.elt === composer ? [text.value, chosen] : ["", []];
    });
    // The key changes only once a message has arrived, so sending it again after a lost reply makes no second one.
    composer.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
      if (detail.xhr.status >= 300) return;
      if (text.value.startsWith(sending)) text.value = text.value.slice(sending.length);
      if (files) choose(chosen.filter((file) => !sendingFiles.includes(file)));
      key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
      thread?.follow();
      keep();
      text.focus();
    });
    for (const button of document.querySelectorAll("[data-suggest]")) {
      button.addEventListener("click", () => {
        text.value = button.dataset.suggest;
        text.focus();
        keep();
      });
    }
  }
});
