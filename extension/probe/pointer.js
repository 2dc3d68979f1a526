// Rectangles, hit tests and scrolling.

/** @typedef {{id: number} | {css: string} | {point: [number, number]} | {link: string} | "focus"} Locator */

/** @param {Locator} locator @returns {Element} */
function locate(locator) {
  let found;
  if (locator === "focus") found = focused() ?? document.documentElement;
  else if ("id" in locator) found = byId(locator.id);
  else if ("point" in locator) found = elementAt(...locator.point);
  else if ("link" in locator) {
    found = linkTo(new URL(locator.link));
  } else {
    const all = matchesOf(locator.css);
    found = all.find((element) => element.checkVisibility(VISIBLE)) ?? all[0];
  }
  if (!found) throw new Fault("not_found");
  return found;
}

/** The link that comes closest to an address; parameters added to it do not hide it. @param {URL} wanted */
function linkTo(wanted) {
  const links = allRoots().flatMap((root) => [.../** @type {NodeListOf<HTMLAnchorElement>} */ (root.querySelectorAll("a[href]"))]);
  return links
    .filter(({ pathname, origin, search }) => {
      if (pathname !== wanted.pathname || origin !== wanted.origin) return false;
      if (pathname === location.pathname && search === location.search) return false;
      return [...new URLSearchParams(search)].every(([name, value]) => wanted.searchParams.has(name, value));
    })
    .sort((one, other) => other.search.length - one.search.length)[0];
}

/** @param {{url: string}} args */
const hasLink = ({ url }) => !!linkTo(new URL(url));

/** @param {DOMRect} box */
const corners = ({ x, y, width, height }) => [x, y, width, height];

/** @param {Element} element @returns {number[][]} its own boxes, or without any, those of its content */
function boxesOf(element) {
  const sized = (/** @type {DOMRectList} */ boxes) => [...boxes].filter(({ width, height }) => width > 0 && height > 0);
  let boxes = sized(element.getClientRects());
  if (!boxes.length) {
    const content = new Range();
    content.selectNodeContents(shadowOf(element) ?? element);
    boxes = sized(content.getClientRects());
  }
  return boxes.slice(0, 8).map(corners);
}

/** @param {Element} element */
const labelsOf = (element) => [...(/** @type {HTMLInputElement} */ (element).labels ?? [])];

/** @param {{locator: Locator, field: boolean}} args `field`: a label or wrapper stands for the one field that it has */
async function measure({ locator, field }) {
  let element = locate(locator);
  const FIELD = "input:not([type=hidden]), textarea, select, [contenteditable]:not([contenteditable=false])";
  if (field && !element.matches(FIELD) && !(/** @type {HTMLElement} */ (element).isContentEditable)) {
    const inner = [...(shadowOf(element) ?? element).querySelectorAll(FIELD)];
    element = /** @type {HTMLLabelElement} */ (element).control ?? (inner.length === 1 ? inner[0] : element);
  }
  const line = lineage(element);
  const { form, isContentEditable, type, readOnly, maxLength } = /** @type {HTMLInputElement} */ (element);
  const editor = line.findLast((outer) => /** @type {HTMLElement} */ (outer).isContentEditable);
  if (field && isContentEditable && editor && !element.matches(FIELD)) element = editor;
  const submitter = form && [.../** @type {ParentNode} */ (form.getRootNode()).querySelectorAll("button, input")].find((other) => {
    const button = /** @type {HTMLButtonElement} */ (other);
    return button.form === form && ["submit", "image"].includes(button.type);
  });
  const isAnimated = movements().some(({ effect }) => line.includes(/** @type {Element} */ (/** @type {KeyframeEffect} */ (effect).target)));
  const moving = (isAnimated || restless.has(element)) && (await moves(element));
  const shown = element.checkVisibility(VISIBLE) || getComputedStyle(element).display === "contents";
  return {
    id: idOf(element),
    tag: element.localName,
    input_type: element instanceof HTMLInputElement ? type : "",
    editor: !!isContentEditable,
    is_plain_field: field && !needsRealInput(element),
    read_only: readOnly === true || element.ariaReadOnly === "true",
    max_length: maxLength >= 0 ? maxLength : null,
    disabled: line.some((outer) => outer.matches(":is(button, input, select, textarea, option):disabled, [aria-disabled=true]")),
    inert: isInert(line),
    moving,
    boxes: shown ? boxesOf(element) : [],
    bounds: corners(element.getBoundingClientRect()),
    labels: labelsOf(element).filter((label) => label.checkVisibility(VISIBLE)).map((label) => [idOf(label), boxesOf(label)]),
    submitter: form ? idOf(submitter ?? form) : null,
    window: [innerWidth, innerHeight],
  };
}

/** @param {Element} element */
const placeOf = (element) => corners(element.getBoundingClientRect()).join();

/** @param {Element} element */
async function moves(element) {
  const before = placeOf(element);
  await nextFrames({ count: 2 });
  return placeOf(element) !== before;
}

/** A modal dialog makes all else inert, and escapes what is inert around it. @param {Element[]} line */
function isInert(line) {
  const nearest = line.find((outer) => outer.matches("[inert], dialog:modal"));
  return nearest ? nearest.hasAttribute("inert") : allRoots().some((root) => root.querySelector("dialog:modal"));
}

const INTERACTIVE = "a[href], button, input, select, textarea, summary, [role=button], [role=link], [role=checkbox], [onclick]";

/**
 * What a pointer would reach at each point.
 * @param {{id: number, points: [number, number][]}} args
 * @returns {{id: number, relation: "none" | "other" | "adornment" | "wrapper" | "nested" | "own", frame: boolean, says: string}[]}
 */
function hitTest({ id, points }) {
  const element = byId(id);
  /** @type {Element[]} */
  const own = [element, ...labelsOf(element)];
  const hits = [];
  for (const point of points) {
    const line = lineage(elementAt(...point));
    const [hit] = line;
    if (!hit) {
      hits.push({ id: 0, relation: /** @type {const} */ ("none"), frame: false, says: "" });
      continue;
    }
    const height = line.findIndex((outer) => own.includes(outer));
    const nested = line.slice(0, Math.max(height, 0)).some((inner) => inner.matches(INTERACTIVE));
    // Text that is slotted into a control is hit as its host, and a part that lets the pointer through as its control.
    const wraps = lineage(element).includes(hit) && (hit.matches(INTERACTIVE) || slottedTextAt(hit, element, point));
    const relation = height >= 0 ? (nested ? "nested" : "own") : wraps ? "wrapper" : adorns(line, element) ? "adornment" : "other";
    const name = hit.id ? `#${hit.id}` : hit.classList[0] ? `.${hit.classList[0]}` : "";
    hits.push({ id: idOf(hit), relation: /** @type {"own"} */ (relation), frame: hit.matches("iframe, frame"), says: `${hit.localName}${name}`.toWellFormed() });
    if (relation === "own") break;
  }
  return hits;
}

/** A small neighbour, such as a floating label. @param {Element[]} line of the hit @param {Element} element */
function adorns(line, element) {
  const near = lineage(element).slice(1, 4).some((outer) => line.includes(outer) && !outer.matches("body, html"));
  return near && line[0].getBoundingClientRect().height <= 2 * element.getBoundingClientRect().height + 24;
}

/** @param {Element} host @param {Element} element @param {[number, number]} point */
function slottedTextAt(host, element, point) {
  return !!shadowOf(host) && /** @type {Document} */ (element.getRootNode()).elementsFromPoint(...point).includes(element);
}

/** @param {{id: number, block: ScrollLogicalPosition}} args */
async function reveal({ id, block }) {
  const element = byId(id);
  const hasBox = (/** @type {Element} */ other) => getComputedStyle(other).display !== "contents";
  const boxed = hasBox(element) ? element : ([...element.querySelectorAll("*")].find(hasBox) ?? lineage(element).find(hasBox));
  boxed?.scrollIntoView({ block, inline: block === "nearest" ? "nearest" : "center", behavior: "instant" });
  // Bare text cannot be scrolled to, and what holds it may be longer than the window.
  if (!element.contains(boxed ?? null)) scrollBy({ top: (boxesOf(element)[0]?.[1] ?? innerHeight / 2) - innerHeight / 2, behavior: "instant" });
  await nextFrames({ count: window === top ? 1 : 2 });
}

/** @param {{ids: number[]}} args */
function bounds({ ids }) {
  return ids.map((id) => {
    const element = elementOfId.get(id)?.deref();
    return element?.isConnected ? corners(element.getBoundingClientRect()) : [0, 0, 0, 0];
  });
}

/**
 * Scrolls the nearest pane at or around the element that can move that way, as a wheel would. A pane that scrolls by
 * script needs a real wheel: the answer then has `wheel_since`, the count of changes so far.
 * @param {{locator: Locator | null, dx: number, dy: number, chain: boolean}} args
 */
async function scrollPane({ locator, dx, dy, chain }) {
  const start = locator ? locate(locator) : elementAt(innerWidth / 2, innerHeight / 2);
  const root = document.documentElement;
  const page = document.scrollingElement ?? root;
  /** @type {Element[]} */
  const ofWindow = getComputedStyle(root).overflow === "visible" ? [root, document.body] : [root];
  /** @param {Element} outer */
  const isNative = (outer) => {
    const { overflowX, overflowY } = getComputedStyle(outer);
    const open = (/** @type {string} */ overflow) => /auto|scroll/.test(overflow);
    return (dy && open(overflowY) && outer.scrollHeight > outer.clientHeight + 1) || (dx && open(overflowX) && outer.scrollWidth > outer.clientWidth + 1);
  };
  /** @param {Element} outer */
  const isScripted = (outer) => notes.get(outer)?.has(":wheel") && /hidden|clip/.test(getComputedStyle(outer).overflow);
  const panes = lineage(start).filter((outer) => !ofWindow.includes(outer) && (isNative(outer) || isScripted(outer)));
  let [pane, moved] = [page, false];
  for (pane of [...panes, page]) {
    if (pane !== page && !isNative(pane)) return { wheel_since: changeCount };
    const [left, top] = [pane.scrollLeft, pane.scrollTop];
    pane.scrollBy({ left: dx, top: dy, behavior: "instant" });
    moved = left !== pane.scrollLeft || top !== pane.scrollTop;
    if (moved || !chain) break;
  }
  if (!moved && chain) pane = panes[0] ?? page;
  if (moved) await nextFrames({ count: 2 });
  const [x, y] = [Math.round(pane.scrollLeft), Math.round(pane.scrollTop)];
  return { moved, x, y, max_x: pane.scrollWidth - pane.clientWidth, max_y: pane.scrollHeight - pane.clientHeight };
}
