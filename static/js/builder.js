// A builder wraps the text box that its form sends. The box keeps its expression until a row is changed, and then holds
// the draft, which the server writes as an expression.
class ExpressionBuilder extends HTMLElement {
  get fields() {
    const known = this.settings.fields;
    const isKnown = (other) => known.some(({ source, type }) => source === other.source && type.kind !== "unknown");
    const others = (this.settings.others ?? []).filter((other) => !isKnown(other));
    return [...known.filter(({ source }) => !others.some((other) => other.source === source)), ...others];
  }

  connectedCallback() {
    if (this.store) return;
    if (!this.querySelector("textarea") || document.readyState === "loading") {
      return document.addEventListener("DOMContentLoaded", () => this.connectedCallback(), { once: true });
    }
    this.setup = JSON.parse(document.getElementById("builder-setup").textContent);
    this.settings = JSON.parse(this.dataset.settings);
    this.mode = this.dataset.mode;
    this.store = this.querySelector("textarea");
    if (this.mode === "wording") return this.append(Boxes.wording(this.store, this.settings.fields));

    this.rows = make("div", { className: "rows" });
    this.note = make("p", { className: "errorlist", role: "status" });
    this.toggle = make("button", { type: "button", className: "button quiet small as-code", onclick: () => this.convert(!this.draft) });
    this.code = this.completing(this.store);
    this.append(this.rows, this.code, this.toggle, this.note);
    for (const kind of ["input", "change"]) this.rows.addEventListener(kind, (event) => event.stopPropagation());
    // Another script may put back what was typed before a sign-in.
    this.store.addEventListener("input", ({ detail }) => this.draft && detail !== "built" && this.restore());
    if (this.settings.follows) this.store.form.addEventListener("change", ({ target }) => this.follow(target.name));
    if (this.settings.unit_from) this.store.form.addEventListener("input", ({ target }) => target.name === this.settings.unit_from && this.share(target));
    this.show(this.settings.draft);
  }

  completing(box) {
    const functions = this.setup.functions.map((name) => [`${name}(`, "function"]);
    return Boxes.completing(box, () => [...this.fields.map((field) => [field.path || field.source, field.label.replace(": how many", "")]), ...functions]);
  }

  show(draft) {
    this.draft = draft;
    if (draft?.rows?.length === 0) draft.rows.push(Rows.row());
    this.code.hidden = Boolean(draft);
    this.toggle.textContent = draft ? "Code" : "Builder";
    this.toggle.setAttribute("aria-label", `${this.store.getAttribute("aria-label")}: edit ${draft ? "as code" : "in the builder"}`);
    this.draw();
  }

  draw() {
    const controls = () => [...this.rows.querySelectorAll("input, select, textarea, button")];
    const place = controls().indexOf(document.activeElement);
    const rows = new Rows(this);
    this.rows.replaceChildren(!this.draft ? "" : this.mode === "value" ? rows.value(this.draft, this.settings.target) : rows.group(this.draft));
    if (place >= 0) (controls()[place] ?? controls().at(-1)).focus();
  }

  changed({ redraw = false } = {}) {
    if (redraw) this.draw();
    this.note.textContent = "";
    this.store.value = this.setup.mark + JSON.stringify(this.draft);
    this.store.dispatchEvent(new CustomEvent("input", { bubbles: true, detail: "built" }));
  }

  restore() {
    const { value } = this.store;
    this.show(value.startsWith(this.setup.mark) ? JSON.parse(value.slice(this.setup.mark.length)) : null);
  }

  // For a value whose purpose is picked beside it.
  aim(target) {
    this.settings.target = target;
    this.show({ type: target.type, terms: [] });
    this.changed();
  }

  // A limit's ceiling is typed in the unit of what it adds up.
  share(box) {
    const type = box.closest("expression-builder").draft?.type;
    this.settings.target = { type: type?.kind === "money" ? type : { kind: "number" } };
    if (!this.draft) return;
    this.draft.type = this.settings.target.type;
    this.changed({ redraw: true });
  }

  async ask(address, body) {
    this.setAttribute("aria-busy", "true");
    try {
      const headers = { "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value };
      return await (await fetch(address, body ? { method: "POST", body: new URLSearchParams(body), headers } : {})).json();
    } catch {
      return { error: "The server did not answer. What you typed is still here." };
    } finally {
      this.removeAttribute("aria-busy");
    }
  }

  async convert(toRows) {
    const { fields, target } = this.settings;
    const text = this.store.value;
    const reply = await this.ask(this.setup.convert, { text, fields: JSON.stringify(fields), target: JSON.stringify(target?.type ?? null) });
    if (text !== this.store.value) return;
    this.note.textContent = reply.error ?? (toRows && !reply.draft ? "Only code can say this, so it stays as it is." : "");
    if (reply.error && (toRows || !text.startsWith(this.setup.mark))) return;
    if (reply.error) return this.note.append(" Finish or remove that row first.");
    this.store.value = reply.source;
    this.settings.others = reply.others;
    this.show(toRows ? reply.draft : null);
    if (!this.draft) this.store.focus();
  }

  // The fields of a rule depend on the tools that it covers.
  async follow(name) {
    if (!["tool", "agent", "record_type"].includes(name)) return;
    const query = new URLSearchParams([...new FormData(this.store.form)].filter(([key]) => ["tool", "agent", "record_type"].includes(key)));
    const asked = (this.asked = `${this.settings.follows}&${query}`);
    const reply = await this.ask(asked);
    if (asked !== this.asked) return;
    this.note.textContent = reply.error ?? "";
    if (reply.error) return;
    const used = JSON.stringify(this.draft);
    this.settings.others = this.fields.filter(({ source }) => used.includes(`"field":${JSON.stringify(source)}`));
    this.settings.fields = reply.fields;
    if (this.draft && this.retype(this.draft)) this.changed();
    this.draw();
  }

  // The same name can be in another currency or unit on another tool, and a typed amount has to be read in that.
  retype(part) {
    if (part.rows) return part.rows.map((row) => this.retype(row)).some(Boolean);
    const type = this.settings.fields.find(({ source }) => source === (part.left ?? part.terms)?.[0]?.field)?.type;
    if (type?.kind !== "money" || part.type.kind !== "money" || (type.currency === part.type.currency && type.minor === part.type.minor)) return false;
    part.type = type;
    return true;
  }
}
customElements.define("expression-builder", ExpressionBuilder);

// Lists of checks and changes.
document.addEventListener("click", ({ target }) => {
  const list = target.closest("[data-built-list]");
  if (target.closest("[data-add-item]")) {
    const item = list.querySelector("template").content.firstElementChild.cloneNode(true);
    list.querySelector("template").before(item);
    item.querySelector("select").focus();
  } else if (target.closest("[data-remove-item]")) {
    target.closest("[data-item]").remove();
    list.querySelector("[data-add-item]").focus();
    list.dispatchEvent(new Event("input", { bubbles: true }));
  }
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-aims]")) return;
  const builder = target.closest("[data-item]").querySelector("expression-builder");
  builder.aim(builder.settings.fields.find(({ source }) => source === `state.${target.value}`) ?? { type: { kind: "unknown" } });
});
