// An open review whose outlook changes under the reviewer's hands.
(() => {
  const TIME_TO_NOTICE = 1000;
  const markOnShow = () => document.querySelector("#action input[name=outlook]")?.value;
  let markBefore;

  // The reason to reject is filled in, but never over what the reviewer wrote.
  function fillReason() {
    const comment = document.getElementById("comment");
    const reason = document.getElementById("reject")?.dataset.reason;
    if (!comment || reason === undefined) return;
    if (comment.value === "" || comment.value === comment.dataset.filled) comment.value = comment.dataset.filled = reason;
    selectReason();
  }

  // So that typing replaces it.
  function selectReason() {
    const comment = document.activeElement;
    if (comment?.id === "comment" && comment.value && comment.value === comment.dataset.filled) comment.select();
  }

  // A click that is already on its way was not meant for what has just appeared.
  function holdApprove() {
    const approve = document.getElementById("approve");
    if (!approve || approve.disabled) return;
    approve.disabled = true;
    setTimeout(() => (approve.disabled = false), TIME_TO_NOTICE);
  }

  document.addEventListener("focusin", selectReason);
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.target.id === "action") markBefore = markOnShow();
  });

  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target.id !== "action" || markOnShow() === markBefore) return;
    fillReason();
    holdApprove();
  });
})();
