// Forms keep what was typed, through a refresh, a mistake and a lost connection.

const unanswered = "Rackpulse did not answer. What you typed is still here, so try again.";

// Notes whose alert has left the page wait here. It is outside the body, so that live refresh does not remove it.
const drafts = document.documentElement.appendChild(document.createElement("aside"));
drafts.className = "drafts";
drafts.ariaLabel = "Unsaved notes";

document.addEventListener("input", (event) => {
  const form = closest(event, "form");
  form?.toggleAttribute("data-edited", true);
  if (form instanceof HTMLFormElement && closest(event, "[data-previewed]")) preview(form);
});

/**
 * Runs an update of the page, then puts back each half-typed note that it removed.
 * @param {() => void} update
 */
function keepingNotes(update) {
  const notes = all(".note-form[data-edited]");
  const focused = document.activeElement;
  update();
  for (const note of notes) {
    const fresh = document.body.querySelector(`#${CSS.escape(note.id)}`);
    if (fresh && fresh !== note) {
      const draft = note.closest(".draft");
      fresh.closest("details")?.toggleAttribute("open", true);
      fresh.replaceWith(note);
      draft?.remove();
    } else if (!note.isConnected) {
      keepDraft(note);
    }
    if (focused instanceof HTMLElement && note.contains(focused)) focused.focus({ preventScroll: true });
  }
}

/** @param {HTMLElement} note */
function keepDraft(note) {
  const draft = Object.assign(document.createElement("div"), { className: "card draft" });
  const text = document.createElement("p");
  text.textContent = `Your note on ${note.dataset.title || "the silence"} is not saved. Its alert has changed, or is no longer on this page.`;
  const discard = Object.assign(document.createElement("button"), { className: "button", textContent: "Discard" });
  discard.addEventListener("click", () => draft.remove());
  draft.append(text, discard, note);
  drafts.append(draft);
}

/**
 * @param {HTMLFormElement} form
 * @param {string} action the value of its "do" field
 * @returns {Promise<{response: Response, page: Document} | null>} null if there was no answer
 */
async function post(form, action) {
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  body.set("do", action);
  try {
    const response = await fetch(form.action, { method: "POST", body, signal: AbortSignal.timeout(20_000) });
    return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
  } catch {
    return null;
  }
}

let previewTimer = 0;

/** @param {HTMLFormElement} form a silence, whose groups or team have changed */
function preview(form) {
  for (const box of form.querySelectorAll("input")) box.checked = false; // it confirmed something else
  for (const mistake of all("label .mistake", form)) mistake.remove();
  for (const field of all("[aria-invalid]", form)) field.ariaInvalid = null;
  clearTimeout(previewTimer);
  const timer = (previewTimer = setTimeout(async () => {
    const fresh = (await post(form, "preview"))?.page.getElementById("silence-preview");
    if (timer === previewTimer && fresh) morph(all("#silence-preview", form)[0], fresh);
  }, 200));
}

/**
 * Sends a form without leaving the page.
 * @param {HTMLFormElement} form
 * @param {HTMLButtonElement} button
 */
async function sendInPlace(form, button) {
  if (form.ariaBusy) return; // a double tap
  form.ariaBusy = "true";
  const answer = await post(form, button.value);
  form.ariaBusy = null;
  const returned = form.id && answer?.page.getElementById(form.id);

  if (answer?.response.ok && answer.response.redirected && answer.page.body.dataset.refresh) {
    form.removeAttribute("data-edited");
    form.reset();
    form.closest("details")?.removeAttribute("open");
    form.closest(".draft")?.remove();
    showToast(button.dataset.done ?? "");
    if (document.body.dataset.refresh === "0") location.assign(answer.response.url);
    else refresh();
  } else if (returned && answer?.response.status === 400) {
    returned.dataset.title = form.dataset.title;
    form.removeAttribute("data-edited");
    morph(form, returned);
    form.toggleAttribute("data-edited", true);
    all("[aria-invalid]", form)[0]?.focus();
  } else if (answer?.response.status === 401) {
    showFailure(form, "Your session has ended. Sign in again in another tab, then try again here.");
  } else {
    const refusal = answer && answer.response.status < 500 && answer.page.querySelector(".answer p")?.textContent;
    showFailure(form, refusal || unanswered);
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {string} message
 */
function showFailure(form, message) {
  const [place] = all(".form-failure", form);
  if (place) place.textContent = message;
  else showToast(message);
}

/**
 * Submits a form only if Rackpulse answers, as the browser's error page would replace what was typed.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function sendIfReachable(form, button) {
  const response = await fetch(import.meta.url, { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(20_000) }).catch(() => null);
  if (!response?.ok) return showFailure(form, unanswered);
  form.removeAttribute("data-edited");
  form.requestSubmit(button);
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (event.defaultPrevented || !(form instanceof HTMLFormElement)) return;
  if (form.matches("[data-in-place]") && button instanceof HTMLButtonElement) {
    event.preventDefault();
    sendInPlace(form, button);
  } else if (form.matches("[data-edited]")) {
    event.preventDefault();
    sendIfReachable(form, button);
  }
});
