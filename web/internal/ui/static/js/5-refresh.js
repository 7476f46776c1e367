// Live refresh.

/**
 * Updates a node in place to match its fresh copy, so that scroll positions, focus,
 * half-typed searches and opened details all survive.
 * @param {Element} node
 * @param {Element} fresh
 */
function morph(node, fresh) {
  if (node.matches(".note-form[data-edited]")) return;
  for (const name of node.getAttributeNames()) {
    if (!["open", "data-edited", "aria-busy"].includes(name) && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }

  const wanted = [...fresh.childNodes];
  const keys = new Set(wanted.map(keyOf));
  for (const child of [...node.childNodes]) {
    if (!keys.has(keyOf(child))) child.remove();
  }
  wanted.forEach((want, i) => {
    if (want instanceof Element && want.id) moveTo(node, i, want.id);
    const have = node.childNodes[i];
    if (!have || keyOf(have) !== keyOf(want)) node.insertBefore(want, have ?? null);
    else if (have instanceof Element && want instanceof Element) morph(have, want);
    else if (have.nodeValue !== want.nodeValue) have.nodeValue = want.nodeValue;
  });
  while (node.childNodes.length > wanted.length) node.lastChild?.remove();
}

/**
 * Brings a later child to position i. Moving an element takes the focus from it, so a child that
 * holds the focus stays, and those before it go to the end.
 * @param {Element} parent
 * @param {number} i
 * @param {string} id
 */
function moveTo(parent, i, id) {
  const rest = [...parent.childNodes].slice(i);
  const at = rest.findIndex((child) => child instanceof Element && child.id === id);
  if (at <= 0) return;
  if (rest[at].contains(document.activeElement)) parent.append(...rest.slice(0, at));
  else parent.insertBefore(rest[at], rest[0]);
}

/**
 * A node can be morphed only into one with the same key. Children of main are also
 * keyed by class, so that one that appears or disappears does not displace the rest.
 * @param {Node} node
 * @returns {string}
 */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName}#${node.id}.${node.parentElement?.id === "main" ? node.className : ""}`;
}

/** @returns {Promise<Document | "offline" | "signed-out">} the fresh page, or the id of the banner to show instead */
async function fetchPage() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(20_000) });
    if (response.status === 401) return "signed-out";
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return page.body.dataset.refresh ? page : "offline";
  } catch {
    return "offline";
  }
}

let refreshTimer = 0;

function scheduleRefresh() {
  clearTimeout(refreshTimer);
  refreshTimer = setTimeout(refresh, Number(document.body.dataset.refresh));
}

async function refresh() {
  if (document.hidden || document.body.dataset.refresh === "0") return;
  const page = await fetchPage();
  if (page === "signed-out" && !document.getElementById(page)) {
    location.reload(); // sign-in was turned on after this page loaded
  } else if (typeof page === "string") {
    // Keep the last figures, in grey. Signing in from another tab revives this one.
    if (!document.body.classList.contains("stale")) document.title = `Stale · ${document.title}`;
    document.body.classList.add("stale");
    for (const banner of all("#offline, #signed-out")) banner.hidden = banner.id !== page;
  } else if (page.querySelector("script")?.getAttribute("src") !== document.querySelector("script")?.getAttribute("src")) {
    location.reload(); // Rackpulse was upgraded
  } else if (cursor?.anchor == null) {
    morph(document.head, page.head);
    keepingNotes(() => morph(document.body, page.body));
    if (cursor) drawCursor();
  }
  scheduleRefresh();
}

document.addEventListener("visibilitychange", refresh);
scheduleRefresh();
