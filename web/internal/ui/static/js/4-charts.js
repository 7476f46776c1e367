// Crosshair and zoom. A position is a share of a chart's width, from 0 to 1.

/** @typedef {{x: number[], v: string[]}} Readings each v applies up to its x, in ten-thousandths of the width */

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

const cursorTimeFormat = new Intl.DateTimeFormat("en-GB", {
  timeZone: document.body.dataset.zone, day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", second: "2-digit",
});

function drawCursor() {
  const at = cursor?.at ?? 1;
  const anchor = cursor?.anchor ?? at;
  for (const track of all(".track")) {
    if (cursor) track.dataset.cursor = cursorTimeFormat.format(new Date(timeAt(track, at)));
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

/**
 * Opens the selected time range, unless the drag was so short that it was a click or a tap.
 * @param {number} shortest in pixels
 */
function zoom(shortest) {
  if (!cursor || cursor.anchor === null) return;
  const { track, at, anchor } = cursor;
  const [from, to] = [Math.min(at, anchor), Math.max(at, anchor)].map((edge) => timeAt(track, edge));
  moveCursor(track, at, null);
  if (Math.abs(at - anchor) * track.clientWidth < shortest || from === to) return;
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
  moveCursor(track, at, at);
});

// A finger slips further than a mouse does. A drag up or down scrolls the page, which cancels the pointer.
document.addEventListener("pointerup", (event) => zoom(event.pointerType === "touch" ? 20 : 6));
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
    zoom(1);
  } else if (event.key === "Escape") {
    hideCursor();
  }
});

// After a zoom, restore the scroll position.
if (sessionStorage.getItem("scroll")) scrollTo(0, Number(sessionStorage.getItem("scroll")));
sessionStorage.removeItem("scroll");
