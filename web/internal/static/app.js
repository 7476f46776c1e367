// @ts-check
// Every page works without this script. It adds live refresh, a crosshair shared
// by the charts, drag to zoom, and copying.

/**
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null} the nearest match at or above the event's target
 */
function closest(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {HTMLElement[]}
 */
function all(selector, root = document) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}

// Messages and copying

// It sits beside the body, where a refresh leaves it alone.
const toast = document.documentElement.appendChild(document.createElement("div"));
toast.className = "toast";
toast.role = "status";
let toastTimer = 0;

/** @param {string} message */
function say(message) {
  toast.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), 2000 + 40 * message.length);
}

/**
 * Browsers offer the clipboard API only over HTTPS and on localhost.
 * @param {string} text
 * @returns {boolean} whether it was copied
 */
function copyWithoutClipboardAPI(text) {
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  return copied;
}

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    say("Copied");
  } catch {
    say(copyWithoutClipboardAPI(text) ? "Copied" : "The browser refused to copy");
  }
}

document.addEventListener("click", (event) => {
  const text = closest(event, "[data-copy]")?.dataset.copy;
  if (text !== undefined) copy(text);
  const help = closest(event, ".figure, dt")?.title;
  if (help) say(help);
});

// A menu closes on Escape, and on a click elsewhere.
document.addEventListener("click", (event) => closeMenus(closest(event, ".picker")));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

/** @param {HTMLElement | null} except */
function closeMenus(except) {
  for (const menu of all(".picker")) {
    if (menu !== except) menu.removeAttribute("open");
  }
}

// Crosshair and zoom. A position is a share of a chart's width, from 0 to 1.

/** @typedef {{x: number[], v: string[]}} Readings each v holds up to its x, in ten-thousandths of the width */

/** @type {{track: HTMLElement, at: number, anchor: number | null} | null} anchor is where a drag began */
let cursor = null;

/** @type {WeakMap<HTMLElement, {source: string, readings: Readings}>} */
const parsedReadings = new WeakMap();

/**
 * @param {HTMLElement} label
 * @param {number} at
 * @returns {string}
 */
function readingAt(label, at) {
  const source = label.dataset.readings ?? '{"x":[],"v":[]}';
  let parsed = parsedReadings.get(label);
  if (parsed?.source !== source) {
    parsed = { source, readings: JSON.parse(source) };
    parsedReadings.set(label, parsed);
  }
  const { x, v } = parsed.readings;
  return (at < 1 ? v[x.findIndex((until) => until >= at * 10000)] : v.at(-1)) ?? "";
}

/**
 * @param {HTMLElement} track
 * @param {number} at
 * @returns {string} in RFC 3339, to the second
 */
function timeAt(track, at) {
  const from = Number(track.dataset.from);
  return new Date(from + at * (Number(track.dataset.to) - from)).toISOString().slice(0, 19) + "Z";
}

const readersClock = new Intl.DateTimeFormat("en-GB", {
  timeZone: document.body.dataset.zone, day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", second: "2-digit",
});

function drawCursor() {
  const at = cursor?.at ?? 1;
  const anchor = cursor?.anchor ?? at;
  for (const track of all(".track")) {
    if (cursor) track.dataset.cursor = readersClock.format(new Date(timeAt(track, at)));
    else delete track.dataset.cursor;
    track.style.setProperty("--at", `${100 * at}%`);
    track.style.setProperty("--anchor", `${100 * anchor}%`);
  }
  for (const label of all("[data-readings]")) label.textContent = readingAt(label, at);
}

/**
 * @param {HTMLElement} track
 * @param {number} at
 * @param {number | null} anchor
 */
function moveCursor(track, at, anchor) {
  cursor = { track, at: Math.min(Math.max(at, 0), 1), anchor };
  drawCursor();
}

function hideCursor() {
  if (!cursor) return;
  cursor = null;
  drawCursor();
}

/**
 * @param {HTMLElement} track
 * @param {PointerEvent} event
 * @returns {number}
 */
function positionOf(track, event) {
  const box = track.getBoundingClientRect();
  return (event.clientX - box.left) / box.width;
}

/** Opens the dragged stretch, unless it is so short that it was a click. */
function zoom() {
  if (!cursor || cursor.anchor === null) return;
  const { track, at, anchor } = cursor;
  const [from, to] = [Math.min(at, anchor), Math.max(at, anchor)].map((edge) => timeAt(track, edge));
  moveCursor(track, at, null);
  if (Math.abs(at - anchor) * track.clientWidth < 6 || from === to) return;
  // URLSearchParams would rewrite a name that is not valid UTF-8.
  const kept = location.search.slice(1).split("&").filter((pair) => pair && !/^(range|from|to)=/.test(pair));
  sessionStorage.setItem("scroll", String(scrollY));
  location.assign(`${location.pathname}?${[...kept, `from=${from}`, `to=${to}`].join("&")}`);
}

document.addEventListener("pointermove", (event) => {
  const track = cursor?.anchor != null ? cursor.track : closest(event, ".track");
  if (track) moveCursor(track, positionOf(track, event), cursor?.anchor ?? null);
  else hideCursor();
});

document.addEventListener("pointerdown", (event) => {
  const track = closest(event, ".track");
  if (!track || event.button !== 0) return;
  const at = Math.min(Math.max(positionOf(track, event), 0), 1);
  // A finger reads values as it slides; it does not zoom.
  moveCursor(track, at, event.pointerType === "touch" ? null : at);
});

document.addEventListener("pointerup", zoom);
document.addEventListener("pointercancel", hideCursor);
document.addEventListener("focusout", (event) => event.target === cursor?.track && hideCursor());

// On a chart, arrows move the crosshair, Shift selects and Enter zooms.
document.addEventListener("keydown", (event) => {
  const track = closest(event, ".track");
  const step = { ArrowLeft: -0.01, ArrowRight: 0.01 }[event.key];
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (track && step) {
    const at = cursor?.at ?? 1;
    moveCursor(track, at + step, event.shiftKey ? (cursor?.anchor ?? at) : null);
    event.preventDefault();
  } else if (track && event.key === "Enter") {
    zoom();
  } else if (event.key === "Escape") {
    hideCursor();
  }
});

// Live refresh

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

// A zoom opens where the last page was, and a phone's navigation at the current page.
const [currentLink] = all(".sidebar [aria-current]");
currentLink?.parentElement?.scrollTo({ left: currentLink.offsetLeft - 64 });
if (sessionStorage.getItem("scroll")) scrollTo(0, Number(sessionStorage.getItem("scroll")));
sessionStorage.removeItem("scroll");
