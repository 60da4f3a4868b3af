// Plans and offered forms: which steps are open, the conversation's name, and whether a form can be submitted.
const foldedByHand = new WeakSet();

// A step opens each time that it needs the person. It folds again afterwards, unless they opened it themselves.
new MutationObserver((changes) => {
  for (const { target: step, oldValue } of changes) {
    const before = (oldValue ?? "").split(" ");
    const reasons = step.dataset.opens.split(" ").filter(Boolean);
    if (reasons.some((reason) => !before.includes(reason))) step.open = true;
    else if (oldValue && !reasons.length && !foldedByHand.has(step)) {
      if (step.contains(document.activeElement)) step.querySelector("summary").focus({ preventScroll: true });
      step.open = false;
    }
  }
}).observe(document.documentElement, { subtree: true, attributeFilter: ["data-opens"], attributeOldValue: true });

document.addEventListener("click", ({ target }) => {
  const summary = target.closest("[data-opens] > summary");
  for (let step = summary?.parentElement; step; step = step.parentElement.closest("[data-opens]")) foldedByHand.add(step);
  target.closest("[data-recheck]")?.form.querySelector(".offer-fields").dispatchEvent(new Event("recheck"));
});

document.addEventListener("htmx:load", ({ target }) => {
  const form = target.closest("form.offer");
  if (form) form.querySelector("[data-submit]").disabled = Boolean(form.querySelector("[data-refused]"));

  // A playbook names its conversation once it knows its record.
  const name = (target.closest("[data-conversation]") ?? target.querySelector("[data-conversation]"))?.dataset.conversation;
  const heading = document.querySelector("h1");
  if (!name || heading.textContent === name) return;
  document.title = document.title.replace(heading.textContent, () => name);
  for (const place of [heading, ...document.querySelectorAll(`.sidebar a[href="${location.pathname}"] .truncate`)]) place.textContent = name;
});
