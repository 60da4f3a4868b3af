// A focused chart shows one day's values, and the arrow keys choose the day. The pointer needs no script.
const MOVES = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

function moveDay(chart, by) {
  const days = [...chart.querySelectorAll(".day")];
  const from = days.findIndex((day) => day.classList.contains("chosen"));
  const to = from < 0 ? days.length - 1 : Math.min(Math.max(from + by, 0), days.length - 1);
  days.forEach((day, place) => day.classList.toggle("chosen", place === to));
}

document.addEventListener("focusin", ({ target }) => target.matches(".chart") && moveDay(target, 0));
document.addEventListener("keydown", (event) => {
  if (!event.target.matches(".chart") || !(event.key in MOVES) || event.altKey || event.metaKey) return;
  event.preventDefault();
  moveDay(event.target, MOVES[event.key]);
});
