// Toast messages, copy buttons, and tooltips for touch screens.

// The toast is outside the body, so that live refresh does not remove it.
const toast = document.documentElement.appendChild(document.createElement("div"));
toast.className = "toast";
toast.role = "status";
let toastTimer = 0;

/** @param {string} message */
function showToast(message) {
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
    showToast("Copied");
  } catch {
    showToast(copyWithoutClipboardAPI(text) ? "Copied" : "The browser refused to copy");
  }
}

document.addEventListener("click", (event) => {
  const text = closest(event, "[data-copy]")?.dataset.copy;
  if (text !== undefined) copy(text);
  const help = closest(event, ".figure, dt")?.title;
  if (help) showToast(help);
});
