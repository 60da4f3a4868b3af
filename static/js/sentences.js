// Finding a sentence by its English, its key or the agent's own words. A hidden one is still saved.
document.addEventListener("input", ({ target }) => {
  if (!target.closest(".sentence-filter")) return;
  const wanted = document.getElementById("wanted").value.trim().toLowerCase();
  const shown = document.getElementById("shown").value;
  for (const group of document.querySelectorAll(".sentence-group")) {
    for (const row of group.querySelectorAll(".sentence")) {
      const own = row.querySelector("textarea").value.trim();
      const hasWords = `${row.firstElementChild.textContent} ${own}`.toLowerCase().includes(wanted);
      row.hidden = !hasWords || shown === (own ? "english" : "own");
    }
    group.hidden = !group.querySelector(".sentence:not([hidden])");
    group.open = Boolean(wanted) || shown !== "all";
  }
  document.getElementById("none-found").hidden = Boolean(document.querySelector(".sentence-group:not([hidden])"));
});
