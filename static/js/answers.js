// Opening a source or a file beside the chat, and copying an answer. Listeners are delegated, since answers are redrawn.
document.addEventListener("DOMContentLoaded", () => {
  const panel = document.getElementById("side-panel");
  if (!panel) return;
  const covers = matchMedia("(max-width: 70rem)");
  const twinsOf = (link) => [...document.querySelectorAll("[data-panel]")].filter(({ href }) => href === link.href);
  let opener, place;

  function show() {
    panel.close();
    if (covers.matches) panel.showModal();
    else panel.show();
    const text = panel.querySelector(".source-text");
    const wanted = text.querySelector("mark") ?? text.querySelector(".cited");
    text.focus({ preventScroll: true });
    if (wanted) text.scrollTop = wanted.offsetTop - text.clientHeight / 3;
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-panel]");
    if (event.target === panel && panel.matches(":modal")) panel.close();
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    [opener, place] = [link, twinsOf(link).indexOf(link)];
    htmx.ajax("GET", link.href, { source: panel, target: panel });
  });
  panel.addEventListener("htmx:afterSwap", show);
  panel.addEventListener("htmx:responseError", () => panel.close());
  // A live update may have replaced the link that opened it with one just like it.
  panel.addEventListener("close", () => panel.open || twinsOf(opener)[place]?.focus({ preventScroll: true }));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && panel.close());
  covers.addEventListener("change", () => panel.open && show());
});

// `navigator.clipboard` exists only on HTTPS and localhost. The copy command works everywhere.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const turn = button.closest(".turn");
  const said = [...turn.querySelectorAll(".answer > .prose, .answer.prose, .record-card, .on-record")];
  const sources = [...turn.querySelectorAll("[data-copied]")].map(({ dataset }) => dataset.copied);
  const text = [...said.map(({ innerText }) => innerText), sources.join("\n")].join("\n\n").trim();
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  getSelection().selectAllChildren(turn); // Safari copies only while something is selected.
  const isCopied = document.execCommand("copy");
  getSelection().removeAllRanges();
  document.removeEventListener("copy", fill);
  if (!isCopied) return toast("Your browser did not allow copying. Select the answer, and copy it by hand.");
  const status = button.form.querySelector("[role=status]");
  status.textContent = "Copied";
  setTimeout(() => (status.textContent = ""), 2500);
});
