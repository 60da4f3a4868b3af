// What was typed outlives a visit to the sign-in page. It stays in this tab, for the same person, and holds no password.
(() => {
  const TYPED = ":is(form[method=post], form[hx-post]) :is(input, select, textarea)[name]:not([type=password], [type=hidden], [type=file])";
  const isTick = (field) => field.type === "checkbox" || field.type === "radio";
  const place = () => location.pathname + location.search;
  const nameOf = (field) => `${field.form.getAttribute("hx-post") ?? field.form.getAttribute("action")} ${field.name} ${isTick(field) ? field.value : ""}`;
  const edited = new WeakSet();
  let isSigningOut = false;

  function read(field) {
    if (field.options) return [...field.selectedOptions].map(({ value }) => value);
    return isTick(field) ? field.checked : field.value;
  }

  function write(field, kept) {
    if (field.options) for (const option of field.options) option.selected = kept.includes(option.value);
    else field[isTick(field) ? "checked" : "value"] = kept;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function keep() {
    if (isSigningOut) return sessionStorage.clear();
    const fields = [...document.querySelectorAll(TYPED)].filter((field) => edited.has(field));
    sessionStorage.setItem("typed", JSON.stringify({ place: place(), fields: Object.fromEntries(fields.map((field) => [nameOf(field), read(field)])) }));
  }

  function restore() {
    const typed = JSON.parse(sessionStorage.getItem("typed"));
    if (typed?.place !== place()) return;
    for (const field of document.querySelectorAll(TYPED)) if (nameOf(field) in typed.fields) write(field, typed.fields[nameOf(field)]);
    if (Object.keys(typed.fields).length) toast("Nothing was sent. What you typed is still here.", "info");
  }

  document.addEventListener("input", ({ target }) => edited.add(target));
  document.addEventListener("submit", ({ target }) => (isSigningOut = target.hasAttribute("data-sign-out")));
  document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
    if (xhr.status === 401 || (xhr.status === 403 && xhr.getResponseHeader("HX-Refresh"))) sessionStorage.setItem("interrupted", "yes");
  });

  // This runs before the scripts of single pages, which keep drafts of their own in the same storage.
  document.addEventListener("DOMContentLoaded", () => {
    const person = document.querySelector("[data-person]")?.dataset.person;
    if (!person) {
      if (!sessionStorage.getItem("person")) return;
      document.getElementById("session-ended")?.removeAttribute("hidden");
      return sessionStorage.setItem("interrupted", "yes");
    }
    if (sessionStorage.getItem("person") !== person) sessionStorage.clear();
    sessionStorage.setItem("person", person);
    if (sessionStorage.getItem("interrupted")) restore();
    for (const slot of ["typed", "interrupted"]) sessionStorage.removeItem(slot);
    addEventListener("pagehide", keep);
  });
})();
