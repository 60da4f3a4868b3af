// The console by keyboard. No single key decides: A needs Enter after it, and R and Q need words and Ctrl+Enter.
(() => {
  let armed; // The id of the button that Ctrl+Enter presses. A live update replaces the button itself.

  function hint(text) {
    const line = document.getElementById("key-hint");
    if (line) line.textContent = text;
  }

  function use(control) {
    armed = undefined;
    const verb = control.textContent.trim().toLowerCase();
    if (control.dataset.then === "write") {
      armed = control.id;
      (document.getElementById("message") ?? document.getElementById("comment")).focus();
      hint(`Write, then press Ctrl+Enter to ${verb}.`);
    } else if (control.dataset.then === "enter") {
      control.focus();
      hint(`Press Enter to ${verb}.`);
    } else if (control.matches("input")) control.focus();
    else control.click();
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Enter" && event.repeat && target.matches("button")) return event.preventDefault();
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) return document.getElementById(armed)?.click();
    if (key === "Escape") {
      // Chromium would empty the search box, and not tell the list.
      if (target.matches("[type=search]")) event.preventDefault();
      return target.blur();
    }
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, textarea, select")) return;
    const control = document.querySelector(`[data-key="${CSS.escape(key.toLowerCase())}"]`);
    if (!control) return;
    use(control);
    event.preventDefault();
  });

  document.addEventListener("inbox:moved", () => (armed = undefined));
})();
