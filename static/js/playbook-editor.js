// A playbook's cards. Each click sends the whole page to the server, which draws it again.
let command;

function redraw(what) {
  command = what;
  htmx.trigger("#redraw", "redraw");
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt.id === "redraw") detail.parameters.do = command;
});

document.addEventListener("click", ({ target }) => {
  const { do: what, withZone } = target.closest("[data-do]")?.dataset ?? {};
  if (what) redraw(withZone === undefined ? what : `${what} ${Intl.DateTimeFormat().resolvedOptions().timeZone}`);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-redraws]")) redraw("redraw");
});

document.addEventListener("submit", (event) => {
  if (event.target.id !== "trial") return;
  event.preventDefault();
  redraw("try");
});

// What is typed while the page is on its way would not be in the reply.
document.addEventListener("beforeinput", (event) => {
  if (event.target.closest("form.htmx-request")) event.preventDefault();
});

document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-filter-steps]")) return;
  for (const offer of target.closest(".step-menu").querySelectorAll(".step-offers button")) {
    offer.hidden = !offer.textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[data-filter-steps]")) event.preventDefault();
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt.id !== "redraw" || !detail.successful) return;
  document.getElementById("entry").dispatchEvent(new Event("input"));
  const added = document.querySelector("[data-new]");
  added?.querySelector("input:not([type=hidden]), select, textarea")?.focus({ preventScroll: true });
  (added ?? document.getElementById("trial-outcome"))?.scrollIntoView({ block: "nearest" });
});
