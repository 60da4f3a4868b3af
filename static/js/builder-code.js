// The text boxes of a builder: code that completes field names, and wording with fields in it.
function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (/^(aria-|data-|role$|list$)/.test(name)) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const Boxes = (() => {
  const MOST_SUGGESTED = 8;
  let lists = 0;

  // `names` gives pairs of a name and its label. Tab takes the first, and Enter only one that an arrow key has picked.
  function completing(box, names) {
    const list = make("ul", { id: `suggestions-${++lists}`, className: "suggestions", role: "listbox", "aria-label": "Field names" });
    let word = "";
    let picked = -1;
    function place() {
      Object.assign(list.style, { left: 0, top: 0 });
      const [at, origin] = [box.getBoundingClientRect(), list.getBoundingClientRect()];
      Object.assign(list.style, { left: `${Math.min(at.left, innerWidth - origin.width) - origin.left}px`, top: `${at.bottom + 2 - origin.top}px` });
    }
    function close() {
      list.remove();
      removeEventListener("resize", place);
      for (const name of ["aria-activedescendant", "aria-controls"]) box.removeAttribute(name);
    }
    function take(name) {
      box.setRangeText(name, box.selectionStart - word.length, box.selectionStart, "end");
      box.dispatchEvent(new Event("input", { bubbles: true }));
      close();
    }
    box.setAttribute("aria-autocomplete", "list");
    box.addEventListener("input", () => {
      const before = box.value.slice(0, box.selectionStart).replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, " ");
      word = /['"]/.test(before) ? "" : (before.match(/[A-Za-z_][\w.]*$/)?.[0] ?? "");
      const rank = (name) => (name.startsWith(word) ? 0 : name.toLowerCase().includes(word.toLowerCase()) ? 1 : 2);
      const found = [...new Map(names())].filter(([name]) => word && name !== word && rank(name) < 2).sort(([a], [b]) => rank(a) - rank(b));
      list.replaceChildren(...found.slice(0, MOST_SUGGESTED).map(([name, label], index) => make(
        "li",
        { id: `${list.id}-${index}`, role: "option", "data-name": name, onmousedown: (event) => { event.preventDefault(); take(name); } },
        make("code", {}, name),
        make("span", { className: "muted" }, label),
      )));
      picked = -1;
      close();
      if (!found.length || document.activeElement !== box) return;
      box.closest("form").append(list);
      box.setAttribute("aria-controls", list.id);
      place();
      addEventListener("resize", place);
    });
    box.addEventListener("keydown", (event) => {
      const options = [...list.children];
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!list.isConnected || event.shiftKey) return;
      if (step) {
        picked = (Math.max(picked, step > 0 ? -1 : 0) + step + options.length) % options.length;
        options.forEach((option, index) => option.setAttribute("aria-selected", index === picked));
        box.setAttribute("aria-activedescendant", options[picked].id);
      } else if (event.key === "Tab" || (event.key === "Enter" && picked >= 0)) take(options[Math.max(picked, 0)].dataset.name);
      else if (event.key === "Escape") close();
      else return;
      event.preventDefault();
    });
    box.addEventListener("blur", close);
    return box;
  }

  function options(fields) {
    const groups = Map.groupBy(fields, (field) => field.group ?? "Other");
    return [...groups].map(([label, each]) => make("optgroup", { label }, each.map((field) => new Option(field.label, field.source))));
  }

  // Where the text has {{ args.order_id }}, the box shows «Order».
  function wording(store, fields) {
    const label = store.getAttribute("aria-label");
    const usable = fields.filter((field) => !field.is_second);
    const isShared = (field) => usable.some((other) => other !== field && other.label === field.label);
    const shownAs = (field) => `«${isShared(field) ? `${field.group}: ` : ""}${field.label}»`;
    const filled = ({ source, type }) => (type.kind === "money" && !source.startsWith("args.") ? `${type.minor ? "money_cents" : "money"}(${source})` : source);
    const sources = new Map(usable.map((field) => [shownAs(field), filled(field)]).reverse());
    const labels = new Map([...sources].map(([shown, source]) => [source, shown]));
    const box = make("textarea", { rows: 1, "aria-label": label, placeholder: store.placeholder });
    const show = () => (box.value = store.value.replace(/\{\{(.+?)\}\}/gs, (whole, source) => labels.get(source.trim()) ?? whole));
    box.addEventListener("input", (event) => {
      event.stopPropagation();
      store.value = box.value.replace(/«[^«»]+»/g, (shown) => (sources.has(shown) ? `{{ ${sources.get(shown)} }}` : shown));
      store.dispatchEvent(new CustomEvent("input", { bubbles: true, detail: "built" }));
    });
    store.addEventListener("input", ({ detail }) => detail === "built" || show());
    const picker = make("select", { className: "insert", "aria-label": `Insert a field in ${label}` }, new Option("Insert a field…", ""), options(usable));
    picker.addEventListener("change", () => {
      box.setRangeText(shownAs(usable.find((field) => field.source === picker.value)), box.selectionStart, box.selectionEnd, "end");
      picker.value = "";
      box.dispatchEvent(new Event("input"));
      box.focus();
    });
    show();
    store.removeAttribute("aria-label");
    store.hidden = true;
    return make("div", { className: "wording" }, box, usable.length && picker);
  }

  // Plain boxes of code, on a page that says which names they can use.
  const completed = new WeakSet();
  document.addEventListener("focusin", ({ target }) => {
    const names = document.getElementById("field-names");
    if (!names || !target.matches("textarea.code") || target.closest("expression-builder") || completed.has(target)) return;
    completed.add(completing(target, () => JSON.parse(names.textContent)));
  });

  return { completing, options, wording };
})();
