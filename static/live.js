// While a page's <main> has data-live, keep it current without losing the reader's place.

const EVERY_MS = 1500;

async function refresh() {
  const main = document.querySelector("main[data-live]");
  if (!main) return;
  try {
    if (!document.hidden && getSelection().isCollapsed) await replace(main);
  } catch {
    // The service may be restarting; the next round will tell.
  }
  setTimeout(refresh, EVERY_MS);
}

async function replace(main) {
  const response = await fetch(location.href);
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("main");
  for (const open of main.querySelectorAll("details[open]")) {
    const twin = page.getElementById(open.closest("[id]").id);
    (twin?.closest("details") ?? twin?.querySelector("details"))?.setAttribute("open", "");
  }
  if (fresh.isEqualNode(main)) return;
  const focused = main.contains(document.activeElement) && document.activeElement.href;
  main.replaceWith(fresh);
  document.title = page.title;
  [...fresh.querySelectorAll("a")].find((a) => a.href === focused)?.focus({ preventScroll: true });
}

setTimeout(refresh, EVERY_MS);
