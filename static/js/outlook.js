// When a request can no longer go through, its reason to reject is filled in, but never over what the reviewer wrote.
document.addEventListener("htmx:afterSettle", () => {
  const comment = document.getElementById("comment");
  const reason = document.getElementById("reject")?.dataset.reason;
  if (!comment || reason === undefined) return;
  if (comment.value === "" || comment.value === comment.dataset.filled) comment.value = comment.dataset.filled = reason;
});
