// Ties frame elements to the documents in them, and converts points between the two.

/** @type {Set<string>} */
const greetings = new Set();
/** @type {(() => void) | undefined} */
let onGreeting;

/** @param {MessageEvent} event */
function hearGreeting(event) {
  if (event.source !== parent || typeof event.data?.tabwardenGreeting !== "string") return;
  event.stopImmediatePropagation();
  if (greetings.size < 100) greetings.add(event.data.tabwardenGreeting);
  onGreeting?.();
}

function listenForGreeting() {
  greetings.clear();
  addEventListener("message", hearGreeting, true);
}

/** @param {{ids: number[], nonce: string}} args */
function greet({ ids, nonce }) {
  for (const id of ids) {
    const frame = /** @type {HTMLIFrameElement | undefined} */ (elementOfId.get(id)?.deref());
    frame?.contentWindow?.postMessage({ tabwardenGreeting: `${nonce} ${id}` }, "*");
  }
}

/** @param {{nonce: string, ms: number}} args @returns {Promise<number | null>} the id of the element that holds this frame */
async function greeting({ nonce, ms }) {
  const heard = () => [...greetings].find((text) => text.startsWith(`${nonce} `));
  if (!heard()) await atMost(new Promise((resolve) => (onGreeting = () => heard() && resolve(null))), ms);
  return Number(heard()?.split(" ")[1]) || null;
}

/** Where a frame's own window lies in this one, and how it is scaled. @param {{id: number}} args */
function frameWindow({ id }) {
  const frame = byId(id);
  touch(frame);
  const { left, top, width, height } = frame.getBoundingClientRect();
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  const [scaleX, scaleY] = [width / (frame.offsetWidth || 1), height / (frame.offsetHeight || 1)];
  const askew = lineage(frame).some((outer) => {
    const { transform, rotate } = getComputedStyle(outer);
    const { a, b, c, d } = new DOMMatrix(transform);
    return rotate !== "none" || Math.abs(b) + Math.abs(c) > 0.001 || a < 0 || d < 0;
  });
  return {
    origin: [left + (frame.clientLeft + parseFloat(paddingLeft)) * scaleX, top + (frame.clientTop + parseFloat(paddingTop)) * scaleY],
    scale: [scaleX, scaleY],
    bounds: [left, top, width, height],
    askew,
  };
}

/** Removes the frames of other extensions, such as a password manager's menu, which keep the debugger off the tab. */
function dropForeignFrames() {
  // The debugger's return gives the field its focus again, which must not bring the frame back.
  const { activeElement } = document;
  const signal = AbortSignal.timeout(15000);
  for (const type of ["focus", "focusin"]) {
    addEventListener(type, (event) => event.target === activeElement && event.stopImmediatePropagation(), { capture: true, signal });
  }
  const roots = new Set(allRoots());
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      const shadow = shadowOf(element);
      if (shadow) roots.add(shadow);
      if (element instanceof HTMLIFrameElement && element.src.startsWith("chrome-extension:")) element.remove();
    }
  }
}
