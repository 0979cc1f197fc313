// Small comforts for any page. Every page works without them.

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) return event.preventDefault();
  // A second click must not send it twice. A download never leaves the page, so this wears off.
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), Number(form.dataset.waitMs ?? 5000));
});

document.addEventListener("click", async ({ target }) => {
  closeMenus((menu) => !menu.contains(target));
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = button.previousElementSibling;
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // There is no clipboard on plain HTTP. The text is selected, ready for Ctrl-C.
    button.textContent = "Selected";
  }
});

document.addEventListener("focusin", ({ target }) => closeMenus((menu) => !menu.contains(target)));

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  document.querySelector(".menu[open] > summary")?.focus();
  closeMenus(() => true);
});

function closeMenus(which) {
  for (const menu of document.querySelectorAll(".menu[open]")) if (which(menu)) menu.open = false;
}
