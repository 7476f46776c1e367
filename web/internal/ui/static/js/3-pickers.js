// The menus, the search box and the list of time zones.

// A menu closes on Escape, and on a click elsewhere.
document.addEventListener("click", (event) => closeMenus(closest(event, ".picker")));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

/** @param {HTMLElement | null} except */
function closeMenus(except) {
  for (const menu of all(".picker")) {
    if (menu !== except) menu.removeAttribute("open");
  }
}

document.addEventListener("keydown", (event) => {
  const modified = event.ctrlKey || event.metaKey;
  const wanted = modified ? event.key === "k" : event.key === "/" && !closest(event, "input, textarea, select");
  const [searchBox] = all(".search-box input");
  if (!wanted || !searchBox) return;
  searchBox.focus();
  event.preventDefault();
});

// The list is outside the body, so that live refresh does not remove it. The browser's
// own zone comes first.
const zones = document.documentElement.appendChild(document.createElement("datalist"));
zones.id = "time-zones";
for (const zone of new Set([Intl.DateTimeFormat().resolvedOptions().timeZone, "UTC", ...Intl.supportedValuesOf("timeZone")])) {
  zones.append(new Option(zone));
}

// On a phone, scroll the navigation to the current page's link.
const [currentLink] = all(".sidebar [aria-current]");
currentLink?.parentElement?.scrollTo({ left: currentLink.offsetLeft - 64 });
