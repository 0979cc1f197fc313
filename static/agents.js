// The rulebook's prose and mistakes follow the form as it is edited. The server does the reading.

const PAUSE_MS = 350;
const form = document.getElementById("rulebook");
let timer, request;

if (form) {
  form.elements.preview.hidden = true;
  showRemoveButtons();
  form.addEventListener("input", schedule);
  form.addEventListener("focusout", ({ target }) => target.matches("input, select") && schedule());
  form.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-clear]")) return;
    const fields = target.parentElement.querySelectorAll("input, select");
    for (const field of fields) field.value = "";
    fields[0].focus();
    schedule();
  });
}

function schedule() {
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
}

async function refresh() {
  request?.abort();
  request = new AbortController();
  const body = new URLSearchParams([...new FormData(form), ["preview", "yes"]]);
  const preview = document.getElementById("preview");
  try {
    const response = await fetch(form.action, { method: "POST", body, signal: request.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    preview.replaceChildren(...page.getElementById("preview").childNodes);
    addRows(page);
    showMistakes(page);
    form.elements.preview.hidden = true;
  } catch (error) {
    if (error.name === "AbortError") return;
    // Prose that no longer matches the form must not be confirmed unawares.
    preview.replaceChildren("The preview could not be brought up to date.");
    form.elements.preview.hidden = false;
  }
}

function addRows(page) {
  const rows = document.getElementById("other-currencies");
  rows.append(...[...page.getElementById(rows.id).children].slice(rows.children.length));
  showRemoveButtons();
}

function showRemoveButtons() {
  for (const button of form.querySelectorAll("[data-clear]")) {
    const fields = [...button.parentElement.querySelectorAll("input, select")];
    button.hidden = fields.every((field) => !field.value);
  }
}

function showMistakes(page) {
  for (const field of form.querySelectorAll("select, input[type=text], [name='refunds.enabled']")) {
    const invalid = page.getElementById(field.id)?.getAttribute("aria-invalid");
    // What is still being typed is not yet a mistake.
    const typing = (field.closest(".other-currency") ?? field).contains(document.activeElement);
    if (invalid && typing && !field.hasAttribute("aria-invalid")) continue;
    const notes = page.getElementById(`${field.name}-notes`);
    document.getElementById(`${field.name}-notes`)?.remove();
    if (notes) field.closest(".field, .switch").append(notes);
    setAttribute(field, "aria-invalid", invalid);
    setAttribute(field, "aria-describedby", notes?.id);
  }
}

function setAttribute(element, name, value) {
  if (value) element.setAttribute(name, value);
  else element.removeAttribute(name);
}
