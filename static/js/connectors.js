// Shows only the fields of the chosen way of signing in, and filters the list of operations.
document.addEventListener("DOMContentLoaded", () => {
  const signIn = document.getElementById("id_sign_in");

  function showCredentialFields() {
    for (const element of document.querySelectorAll("[data-sign-in]")) {
      (element.closest(".field") ?? element).hidden = element.dataset.signIn !== signIn.value;
    }
  }

  if (signIn) {
    signIn.addEventListener("change", showCredentialFields);
    showCredentialFields();
  }

  const filter = document.getElementById("operation-filter");
  filter?.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  filter?.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const item of document.querySelectorAll("#operations > li")) {
      item.hidden = !words.every((word) => item.textContent.toLowerCase().includes(word));
    }
  });
});
