// When a click brings up another review, a second click at the same spot was meant for the first. It is held back until
// there is a sign that the new one has been looked at: the pointer has left the spot, or the person has scrolled,
// typed, or let it stand for a while. A held click is offered again somewhere else, so a quick reader loses one click.
(() => {
  const MARGIN = 24; // Pixels around the control that still count as its spot.
  const REFLEX = 400; // Milliseconds within which nothing is a sign of reading.
  const PAUSE = 6000; // Milliseconds without a click that are one.
  const STAYS_PUT = ["say", "claim", "release"];
  const byId = (id) => document.getElementById(id);
  const showing = () => `${byId("shown")?.dataset.address} ${byId("shown")?.dataset.status}`;
  let pressed; // The last control that a pointer pressed: where it was, and what was on show then.
  let guard;
  let heldButton;

  function isAt({ box }, { clientX: x, clientY: y }) {
    return x > box.left - MARGIN && x < box.right + MARGIN && y > box.top - MARGIN && y < box.bottom + MARGIN;
  }

  function noteAttention() {
    if (guard) guard.isSeen = true;
  }

  function holds(event) {
    if (!guard || !isAt(guard, event)) return false;
    const now = performance.now();
    return now - guard.since < REFLEX || (!guard.isSeen && now - guard.lastClick < PAUSE);
  }

  function offerAgain(button, event) {
    const held = byId("held");
    heldButton = button.value;
    held.querySelector("[role=alert]").textContent = `That click did not count, since the page had just moved on. This is “${byId("shown").ariaLabel}”.`;
    held.querySelector("button").textContent = `Go ahead: ${button.textContent.trim()}`;
    held.classList.toggle("low", event.clientY < innerHeight / 2);
    held.hidden = false;
  }

  function watchSpot() {
    byId("held").hidden = true;
    const now = performance.now();
    guard = pressed && pressed.showing !== showing() ? { box: pressed.box, since: now, lastClick: now } : undefined;
    pressed = undefined;
  }

  document.addEventListener("inbox:moved", watchSpot);

  // A button on another page can lead to a review too, as Undo in the feed leads to its Confirm.
  document.addEventListener("submit", ({ submitter }) => {
    if (!byId("pane") && submitter?.name === "do") sessionStorage.setItem("pressed", JSON.stringify({ box: submitter.getBoundingClientRect() }));
  });
  document.addEventListener("DOMContentLoaded", () => {
    pressed = JSON.parse(sessionStorage.getItem("pressed"));
    sessionStorage.removeItem("pressed");
    if (byId("pane")) watchSpot();
  });

  document.addEventListener("click", (event) => {
    const control = event.target.closest("#main.inbox :is(a, button)");
    if (!control) return;
    // A click without a count is the keyboard's. Focus leaves the buttons with each move, so a second Enter finds none.
    if (!event.detail && !control.closest("#held")) return;
    if (control.matches("#pane button[name=do]") && !STAYS_PUT.includes(control.value) && holds(event)) {
      event.preventDefault();
      guard.lastClick = performance.now();
      return offerAgain(control, event);
    }
    // A row's link covers the whole row.
    pressed = { box: (control.closest(".queue > li") ?? control).getBoundingClientRect(), showing: showing() };
    if (!control.closest("#held")) return;
    byId("held").hidden = true;
    document.querySelector(`#pane button[name=do][value="${heldButton}"]`)?.click();
  }, true);

  document.addEventListener("pointermove", (event) => guard && !isAt(guard, event) && noteAttention());
  // A browser cancels the pointer when a finger starts to scroll.
  for (const sign of ["wheel", "pointercancel", "input"]) document.addEventListener(sign, noteAttention, { passive: true });
  // Time in another tab is not time spent reading.
  document.addEventListener("visibilitychange", () => guard && (guard.lastClick = performance.now()));
})();
