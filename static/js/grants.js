// The matrix of grants: whom a box affects before it is ticked, and the question that a serious tick brings up.
(() => {
  const boxAt = (target) => target.closest?.(".matrix label")?.control;
  let peeking, timer;

  function peek(box) {
    if (box === peeking) return;
    peeking = box;
    clearTimeout(timer);
    const panel = document.getElementById("impact");
    htmx.trigger(panel, "htmx:abort");
    panel.replaceChildren();
    if (!box) return;
    const values = { preview_impact: "yes", ...(box.checked ? {} : { on: "on" }) };
    timer = setTimeout(() => htmx.ajax("POST", box.getAttribute("hx-post"), { source: panel, target: panel, values }), 500);
  }

  for (const kind of ["mouseover", "focusin"]) document.addEventListener(kind, ({ target }) => peek(boxAt(target)));
  document.addEventListener("change", () => peek(undefined));

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (boxAt(detail.elt)) detail.parameters.impact ??= "";
  });

  document.addEventListener("htmx:afterSwap", ({ detail }) => {
    const dialog = document.querySelector(".impact-dialog:not([open])");
    if (!dialog) return;
    const box = detail.requestConfig.elt;
    dialog.showModal();
    dialog.addEventListener("close", () => {
      dialog.remove();
      if (!dialog.returnValue) return (box.checked = !box.checked);
      htmx.ajax("POST", box.getAttribute("hx-post"), { source: box, target: box.getAttribute("hx-target"), values: { impact: dialog.returnValue } });
    });
  });
})();
