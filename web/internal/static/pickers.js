
// Search and time zones

document.addEventListener("keydown", (event) => {
  const modified = event.ctrlKey || event.metaKey;
  const wanted = modified ? event.key === "k" : event.key === "/" && !closest(event, "input, textarea, select");
  const [finder] = all(".finder input");
  if (!wanted || !finder) return;
  finder.focus();
  event.preventDefault();
});

// It sits beside the body, where a refresh leaves it alone. The reader's own zone comes first.
const zones = document.documentElement.appendChild(document.createElement("datalist"));
zones.id = "time-zones";
for (const zone of new Set([Intl.DateTimeFormat().resolvedOptions().timeZone, "UTC", ...Intl.supportedValuesOf("timeZone")])) {
  zones.append(new Option(zone));
}
