// Runs in the page's own world before its scripts, in session tabs only. It notes what a content script cannot
// learn later: which elements have listeners, and which fields were once password fields.
(() => {
  /** @type {Map<string, string>} */
  const FACT_OF_EVENT = new Map([
    ...["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu", "mouseenter"].map(
      (type) => /** @type {[string, string]} */ ([type, ":listens"]),
    ),
    ["drop", ":drops"],
    ...["focus", "focusin", "beforeinput", "textInput", "keyup"].map((type) => /** @type {[string, string]} */ ([type, ":typing"])),
    // A framework's root listens to every event, this one included, for the elements inside.
    ["ratechange", ":root"],
    ["wheel", ":wheel"],
    ["mousewheel", ":wheel"],
  ]);
  const { apply } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const Tell = CustomEvent;
  /** @type {WeakMap<Element, string>} */
  const noted = new WeakMap();
  /** @type {Set<[WeakRef<Element>, string]>} */
  const untold = new Set();
  const collected = new FinalizationRegistry((/** @type {[WeakRef<Element>, string]} */ entry) => untold.delete(entry));

  /** @param {unknown} target @param {string | undefined} fact */
  function note(target, fact) {
    // These events pass through the roots and the window too.
    if (fact === ":typing" && target instanceof ShadowRoot) target = target.host;
    else if (fact === ":typing" && !(target instanceof Element)) target = document.documentElement;
    if (!fact || !(target instanceof Element)) return;
    const facts = noted.get(target) ?? "";
    if (facts.includes(fact)) return;
    noted.set(target, facts + fact);
    /** @type {[WeakRef<Element>, string]} */
    const entry = [new WeakRef(target), fact];
    untold.add(entry);
    collected.register(target, entry);
  }

  /**
   * @template {Function} F
   * @param {F} original
   * @param {(self: unknown, args: any[], result: any) => void} after
   * @returns {F}
   */
  const followed = (original, after) =>
    new Proxy(original, {
      apply(target, self, args) {
        const result = apply(target, self, args);
        after(self, args, result);
        return result;
      },
    });

  EventTarget.prototype.addEventListener = followed(listen, (self, [type]) => note(self, FACT_OF_EVENT.get(type)));
  /** @param {object[]} holders @param {string[]} names */
  function followHandlers(holders, names) {
    for (const holder of holders) {
      for (const name of names) {
        const { set } = Object.getOwnPropertyDescriptor(holder, name) ?? {};
        if (set) Object.defineProperty(holder, name, { set: followed(set, (self, [to]) => to && note(self, FACT_OF_EVENT.get(name.slice(2)))) });
      }
    }
  }
  const POINTER_HANDLERS = ["onclick", "ondblclick", "onmousedown", "onmouseup", "onpointerdown", "onmouseenter", "ondrop"];
  followHandlers([HTMLElement.prototype, SVGElement.prototype], POINTER_HANDLERS);
  followHandlers([HTMLElement.prototype, Document.prototype, window], ["onfocus", "onbeforeinput", "onkeyup"]);
  // In a document that is there already, anything may be listening.
  note(document.documentElement, ":typing");

  const retyped = new MutationObserver((records) => {
    for (const { target, oldValue } of records) if (oldValue?.toLowerCase() === "password") note(target, ":concealed");
  });
  const TYPE_CHANGES = { subtree: true, attributeFilter: ["type"], attributeOldValue: true };
  retyped.observe(document, TYPE_CHANGES);
  Element.prototype.attachShadow = followed(Element.prototype.attachShadow, (_self, _args, root) =>
    retyped.observe(root, TYPE_CHANGES),
  );

  // The probe cancels each event that it hears; the rest lie in shadow roots that it has yet to find.
  const tell = () => {
    for (const entry of untold) {
      const element = entry[0].deref();
      if (element && entry[1] !== ":concealed" && entry[1] !== ":typing" && noted.get(element)?.includes(":root")) {
        untold.delete(entry);
        continue;
      }
      const event = element?.isConnected && new Tell("tabwarden-tell", { detail: entry[1], cancelable: true });
      if (event && !apply(dispatch, element, [event])) untold.delete(entry);
    }
  };
  apply(listen, window, ["tabwarden-ask", tell]);
})();
