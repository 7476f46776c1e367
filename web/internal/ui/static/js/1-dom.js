// @ts-check
// Every page works without these scripts, which are joined into one module.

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
