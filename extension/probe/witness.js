// Watches trusted input arrive, and stops it if it is about to reach another element than the one that was judged.

/** @type {{reaches: () => boolean, point?: [number, number], verdict: "none" | "reached" | "missed", until: number} | null} */
let expected = null;
const POINTER_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];
const KEY_EVENTS = ["keydown", "keypress", "beforeinput", "keyup"];

/** @param {Event} event */
function witness(event) {
  if (!expected || !event.isTrusted || performance.now() > expected.until) return;
  const { point } = expected;
  if (event instanceof MouseEvent !== !!point) return;
  // The operator's own pointer is somewhere else.
  if (point && event instanceof MouseEvent && Math.hypot(event.clientX - point[0], event.clientY - point[1]) > 4) return;
  if (expected.verdict === "none") expected.verdict = expected.reaches() ? "reached" : "missed";
  if (expected.verdict === "missed") {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

function listenForInput() {
  for (const type of [...POINTER_EVENTS, ...KEY_EVENTS]) addEventListener(type, witness, true);
}

/** @param {() => boolean} reaches @param {[number, number]} [point] */
function expect(reaches, point) {
  // `document.open` removes all listeners.
  listenForInput();
  expected = { reaches, point, verdict: "none", until: performance.now() + 5000 };
}

/** @param {{id: number, point: [number, number]}} args */
function expectPointer({ id, point }) {
  const element = byId(id);
  const said = element.textContent;
  const isControl = element.matches(INTERACTIVE);
  expect(() => {
    const [hit] = hitTest({ id, points: [point] });
    return ["own", "nested", "wrapper"].includes(hit.relation) && (!isControl || element.textContent === said);
  }, point);
}

/** Expects keys at whatever has the focus now. @returns {number} its id */
function expectKeys() {
  const element = focused() ?? document.documentElement;
  expect(() => (focused() ?? document.documentElement) === element);
  return idOf(element);
}

/** @returns {string} what became of the expected input */
function verdict() {
  const outcome = expected?.verdict ?? "none";
  expected = null;
  return outcome;
}

/** Whether the browser has the pointer on the element. @param {{id: number}} args */
function isHovered({ id }) {
  return lineage(byId(id)).some((outer) => outer.matches(":hover"));
}
