// While a page's <main> has data-live, keep it current without losing the reader's place.
// Only what has changed is touched; give an id to anything that may move among its siblings.
// When it stops being live, its data-ended is read out to screen readers.

{
  const EVERY_MS = 1500;
  // A page that is slow to make is asked for less often.
  const REST_PER_WORK = 4;
  const main = document.querySelector("main[data-live]");
  // Outside <main>, and there from the start, or it would not be read out.
  const status = Object.assign(document.createElement("p"), { id: "live-status", className: "hidden", role: "status" });

  async function follow() {
    const began = performance.now();
    try {
      if (!document.hidden && !isSending()) await refresh();
    } catch {
      // The service may be restarting; the next round will tell.
    }
    const rest = Math.max(EVERY_MS, (performance.now() - began) * REST_PER_WORK);
    if (main.hasAttribute("data-live")) setTimeout(follow, rest);
  }

  function isSending() {
    return document.querySelector("form[aria-busy]") !== null;
  }

  async function refresh() {
    const response = await fetch(location.href, { redirect: "manual" });
    if (response.status === 429 || response.status >= 500) return;
    if (!response.ok) return giveUp();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (isSending()) return;
    const focused = document.activeElement;
    update(main, page.querySelector("main"));
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
    document.title = page.title;
    if (!main.hasAttribute("data-live")) status.textContent = main.dataset.ended ?? "This page is up to date.";
  }

  function giveUp() {
    main.removeAttribute("data-live");
    const reload = Object.assign(document.createElement("a"), { href: location.pathname + location.search });
    reload.append("Reload it");
    status.className = "banner warning";
    status.append("This page has stopped updating. You may have been signed out. ", reload);
  }

  function update(old, fresh) {
    if (old.isEqualNode(fresh)) return;
    if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    updateChildren(old, fresh);
  }

  function updateChildren(old, fresh) {
    const kindOf = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
    const spare = new Map();
    for (const node of old.childNodes) {
      if (!spare.has(kindOf(node))) spare.set(kindOf(node), []);
      spare.get(kindOf(node)).push(node);
    }
    const wanted = [...fresh.childNodes].map((node) => {
      const kept = spare.get(kindOf(node))?.shift();
      if (kept) update(kept, node);
      return kept ?? node;
    });
    for (const node of [...spare.values()].flat()) node.remove();
    // Moving an element would take the focus from it, so the white space moves around it instead.
    let place = old.firstChild;
    for (const node of wanted) {
      if (node.nodeType === Node.ELEMENT_NODE && node.parentNode === old) {
        while (place !== node && place.nodeType !== Node.ELEMENT_NODE) place = place.nextSibling;
      }
      if (node === place) place = place.nextSibling;
      else old.insertBefore(node, place);
    }
  }

  if (main) {
    main.before(status);
    setTimeout(follow, EVERY_MS);
  }
}
