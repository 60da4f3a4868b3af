// The admin forms: rows that grow, long lists that filter, and ticks that are saved at once.
document.addEventListener("input", ({ target }) => {
  const pair = target.closest("[data-pairs] > :last-child");
  if (pair) {
    const blank = pair.cloneNode(true);
    for (const box of blank.querySelectorAll("textarea")) box.value = "";
    pair.after(blank);
  }
  if (target.matches("[data-filter]")) {
    const wanted = target.value.toLowerCase();
    for (const label of target.nextElementSibling.children) {
      label.hidden = !`${label.textContent} ${label.control.value}`.toLowerCase().includes(wanted);
    }
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[data-filter]")) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-select]")) target.select();
  if (!target.matches("[data-remove]")) return;
  target.parentElement.nextElementSibling.firstElementChild.focus();
  target.parentElement.remove();
});

// A tick that was not saved must not look as if it had been.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt.matches("[data-saved-at-once]") && !detail.successful) detail.elt.checked = !detail.elt.checked;
});
