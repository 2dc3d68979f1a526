// Watches trusted input arrive, and stops it if it is about to reach another element than the one that was judged.

/** @typedef {"none" | "reached" | "missed" | "slipped" | "interrupted" | "ignored" | "dropped" | "downloads"} Verdict */
/**
 * @typedef {object} Expectation
 * @property {(event: Event, soFar: Verdict) => Verdict} judge
 * @property {[number, number]} [point]
 * @property {() => boolean} [wasIgnored]
 */

/** @type {Expectation & {verdict: Verdict, until: number} | null} */
let expected = null;
let sawDrop = false;
/** Elements that got away from the pointer. @type {WeakSet<Element>} */
const restless = new WeakSet();
const POINTER_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];
const KEY_EVENTS = ["keydown", "keypress", "beforeinput", "keyup"];
/** The press itself focuses or opens these, wherever the button is let go. */
const ACTS_ON_PRESS = ":read-write, select, [type=range], [role=slider], [role=combobox], [aria-haspopup]";

/** @param {Event} event */
function witness(event) {
  if (!expected || !event.isTrusted || performance.now() > expected.until) return;
  const { point } = expected;
  if (event instanceof MouseEvent !== !!point) return;
  // The operator's own pointer is somewhere else.
  if (point && event instanceof MouseEvent && Math.hypot(event.clientX - point[0], event.clientY - point[1]) > 4) return;
  if (expected.verdict === "none" || expected.verdict === "reached") expected.verdict = expected.judge(event, expected.verdict);
  if (expected.verdict !== "reached" && expected.verdict !== "downloads") {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/** @param {Event} event */
function witnessDrop(event) {
  sawDrop ||= event.isTrusted;
}

/** A script's download has no event that the host would hear in time. @param {NavigateEvent} event */
function witnessDownload({ downloadRequest }) {
  if (expected?.point && expected.verdict === "reached" && downloadRequest !== null) expected.verdict = "downloads";
}

function listenForInput() {
  navigation.addEventListener("navigate", witnessDownload);
  for (const type of [...POINTER_EVENTS, ...KEY_EVENTS]) addEventListener(type, witness, true);
  addEventListener("drop", witnessDrop, true);
}

/** @param {Expectation} expectation */
function expect(expectation) {
  // `document.open` removes all listeners.
  listenForInput();
  expected = { ...expectation, verdict: "none", until: performance.now() + 5000 };
}

/** @param {{id: number, point: [number, number]}} args */
function expectPointer({ id, point }) {
  const element = byId(id);
  const said = element.textContent;
  const isControl = element.matches(INTERACTIVE);
  const isUnder = () => element.isConnected && ["own", "nested", "wrapper"].includes(hitTest({ id, points: [point] })[0].relation);
  let [pressedAt, changesThen] = ["", 0];
  /** @param {Event} event @param {Verdict} soFar @returns {Verdict} */
  const judge = (event, soFar) => {
    if (soFar === "none") {
      [pressedAt, changesThen] = [placeOf(element), changeCount];
      if (isUnder() && (!isControl || element.textContent === said)) return "reached";
      restless.add(element);
      return "missed";
    }
    if (event.type === "pointerup" && pressedAt && !(/** @type {MouseEvent} */ (event).button)) {
      // A field that loses the focus often shows a message, which pushes the target away before the release.
      const moved = placeOf(element) !== pressedAt && element.checkVisibility() && !element.matches(ACTS_ON_PRESS);
      pressedAt = "";
      // It is pressed again only if that cannot repeat what the first press did.
      if (moved && !isUnder()) return isControl || changeCount === changesThen ? "missed" : "slipped";
    } else if (event.type === "pointerdown" && !isUnder()) {
      const other = lineage(elementAt(...point)).find((outer) => outer.matches(INTERACTIVE));
      if (other && !other.matches(":read-write") && other.textContent !== said) return "interrupted";
    }
    return "reached";
  };
  expect({ judge, point });
}

/** Expects keys at whatever has the focus now. @returns {number} its id */
function expectKeys() {
  const element = focused() ?? document.documentElement;
  const field = /** @type {HTMLInputElement} */ (element);
  const { value } = field;
  expect({
    judge: (_, soFar) => (soFar === "reached" || (focused() ?? document.documentElement) === element ? "reached" : "missed"),
    // Terminals take keys through a field that is never seen and stays empty.
    wasIgnored: () => typeof value === "string" && field.value === value && field.checkVisibility({ opacityProperty: true }),
  });
  return idOf(element);
}

/** @returns {Verdict} what became of the expected input */
function verdict() {
  const outcome = expected?.verdict === "reached" && expected.wasIgnored?.() ? "ignored" : (expected?.verdict ?? (sawDrop ? "dropped" : "none"));
  [expected, sawDrop] = [null, false];
  return outcome;
}

/** Whether the browser has the pointer on the element. @param {{id: number}} args */
function isHovered({ id }) {
  return lineage(byId(id)).some((outer) => outer.matches(":hover"));
}
