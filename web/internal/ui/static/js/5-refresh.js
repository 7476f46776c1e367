// Live refresh.

/**
 * Makes a node like its fresh copy, in place, so that scroll positions, focus,
 * half-typed searches and opened details all survive.
 * @param {Element} node
 * @param {Element} fresh
 */
function morph(node, fresh) {
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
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
    const have = node.childNodes[i];
    if (!have || keyOf(have) !== keyOf(want)) node.insertBefore(want, have ?? null);
    else if (have instanceof Element && want instanceof Element) morph(have, want);
    else if (have.nodeValue !== want.nodeValue) have.nodeValue = want.nodeValue;
  });
  while (node.childNodes.length > wanted.length) node.lastChild?.remove();
}

/**
 * Nodes with one key can be made into each other. The parts of a page differ by
 * their class too, so that one which comes or goes does not displace the rest.
 * @param {Node} node
 * @returns {string}
 */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName}#${node.id}.${node.parentElement?.id === "main" ? node.className : ""}`;
}

/** @returns {Promise<Document | "offline" | "signed-out">} one of our pages, or the id of the banner that says why not */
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
    location.reload(); // Rackpulse has been given a sign-in
  } else if (typeof page === "string") {
    // The last figures stay, greyed. Signing in from another tab brings this one back.
    if (!document.body.classList.contains("stale")) document.title = `Stale · ${document.title}`;
    document.body.classList.add("stale");
    for (const banner of all("#offline, #signed-out")) banner.hidden = banner.id !== page;
  } else if (page.querySelector("script")?.getAttribute("src") !== document.querySelector("script")?.getAttribute("src")) {
    location.reload(); // Rackpulse was upgraded
  } else if (cursor?.anchor == null) {
    morph(document.head, page.head);
    morph(document.body, page.body);
    if (cursor) drawCursor();
  }
  scheduleRefresh();
}

document.addEventListener("visibilitychange", refresh);
scheduleRefresh();
