// Runs in the page's own world when a tab joins a session with its document already there: a pop-up, or a borrowed tab.
// Adding a null listener does nothing, except that the early script notes it.
{
  /** The debugger's console provides it. @type {(target: Element) => Record<string, unknown>} */
  const listenersOf = /** @type {any} */ (globalThis).getEventListeners;
  /** @param {Document | ShadowRoot} root */
  const retell = (root) => {
    for (const element of root.querySelectorAll("*")) {
      for (const type in listenersOf(element)) element.addEventListener(type, /** @type {any} */ (null));
      if (element.shadowRoot) retell(element.shadowRoot);
    }
  };
  retell(document);
}
