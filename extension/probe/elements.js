// Numbers for elements, and the flat tree that a person sees across shadow roots and slots.

/** @type {WeakMap<Element, number>} */
const idOfElement = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elementOfId = new Map();
const forgetId = new FinalizationRegistry((/** @type {number} */ id) => elementOfId.delete(id));
let lastId = 0;

/** Facts that outlast the moment they were learnt. @type {WeakMap<Element, Map<string, string>>} */
const notes = new WeakMap();
/** @type {Set<ShadowRoot>} */
const shadowRoots = new Set();
const SHADOW_HOSTS = new Set("article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split(" "));

/** A failure that the host knows by name. */
class Fault extends Error {}

/** @param {Element} element @returns {number} */
function idOf(element) {
  let id = idOfElement.get(element);
  if (!id) {
    idOfElement.set(element, (id = ++lastId));
    elementOfId.set(id, new WeakRef(element));
    forgetId.register(element, id);
  }
  return id;
}

/** @param {number} id @returns {HTMLElement} */
function byId(id) {
  const element = elementOfId.get(id)?.deref();
  if (!element?.isConnected) throw new Fault("gone");
  return /** @type {HTMLElement} */ (element);
}

/** @param {Element} element @param {string} fact @param {string} value */
function note(element, fact, value = "") {
  notes.set(element, (notes.get(element) ?? new Map()).set(fact, value));
}

/** Asks the early script what it has noted. @returns {boolean} whether there was news */
function hearEarlyScript() {
  let heard = false;
  /** @param {Event} event */
  const hear = (event) => {
    const { target, detail } = /** @type {CustomEvent} */ (event);
    if ([":listens", ":drops", ":wheel", ":typing", ":concealed"].includes(detail)) note(/** @type {Element} */ (target), detail);
    event.preventDefault();
    heard = true;
  };
  for (const root of allRoots()) root.addEventListener("tabwarden-tell", hear, true);
  dispatchEvent(new Event("tabwarden-ask"));
  for (const root of allRoots()) root.removeEventListener("tabwarden-tell", hear, true);
  return heard;
}

/** One listener often serves a run of like children. @param {Element} element @returns {"children" | ""} */
function audienceOf({ children }) {
  /** @param {Element} child */
  const kind = (child) => child.classList[0] ?? child.getAttributeNames().find((name) => /^data-(?!v-)/.test(name));
  const first = children.length > 1 && kind(children[0]);
  return first && [...children].every((child) => kind(child) === first && NOT_SPACE.test(child.textContent)) ? "children" : "";
}

/** @returns {(Document | ShadowRoot)[]} */
function allRoots() {
  for (const root of shadowRoots) if (!root.isConnected) shadowRoots.delete(root);
  return [document, ...shadowRoots];
}

/** @param {Element} element @param {string} tag @returns {ShadowRoot | null} */
function shadowOf(element, tag = element.localName) {
  if (!(SHADOW_HOSTS.has(tag) || tag.includes("-")) || !(element instanceof HTMLElement)) return null;
  const root = chrome.dom.openOrClosedShadowRoot(element);
  if (root && !shadowRoots.has(root)) {
    shadowRoots.add(root);
    watch(root);
  }
  return root;
}

/** @param {Node} node @returns {Element | null} */
function flatParent(node) {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  // `assignedSlot` hides the slots of closed roots.
  const slots = [...(shadowOf(parent)?.querySelectorAll("slot") ?? [])];
  return slots.find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/** The element and its ancestors, nearest first. @param {Element | null} element @returns {Element[]} */
function lineage(element) {
  const found = [];
  for (; element; element = flatParent(element)) found.push(element);
  return found;
}

/** Follows `pick` down through shadow roots. @param {(root: Document | ShadowRoot) => Element | null} pick */
function deepest(pick) {
  let element = pick(document);
  for (let root; element && (root = shadowOf(element)); ) {
    const inner = pick(root);
    if (!inner || inner.getRootNode() !== root) break;
    element = inner;
  }
  return element;
}

const focused = () => deepest((root) => root.activeElement);
/** @param {number} x @param {number} y */
const elementAt = (x, y) => deepest((root) => root.elementFromPoint(x, y));

/** @param {string} css @returns {Element[]} */
function matchesOf(css) {
  try {
    const found = [...document.querySelectorAll(css)];
    if (found.length) return found;
    /** @param {Document | ShadowRoot} root @returns {Element[]} */
    const below = (root) =>
      [...root.querySelectorAll("*")].flatMap((element) => {
        const inner = shadowOf(element);
        return inner ? [...inner.querySelectorAll(css), ...below(inner)] : [];
      });
    return below(document);
  } catch {
    throw new Fault("bad_selector");
  }
}

/** @param {Element} element @param {number} limit */
const hasAtMost = (element, limit) => !element.getElementsByTagName("*").item(limit);

/** @param {{names: string[]}} args @returns {string[][]} every value that each attribute has in the document */
function attributeValues({ names }) {
  return names.map((name) => {
    const holders = allRoots().flatMap((root) => [...root.querySelectorAll(`[${CSS.escape(name)}]`)]);
    return [...new Set(holders.map((holder) => (holder.getAttribute(name) ?? "").toWellFormed()))];
  });
}
