// One packed capture of the flat tree: facts only, and no field's value. `shared/src/page/capture.rs` reads it.

const [ELEMENT, TEXT, SPACE, RELATION] = [0, 1, 2, 3];
const ATTRIBUTES = new Set(
  `role title alt type placeholder contenteditable tabindex draggable inert scope start onclick ondblclick onmousedown onmouseup
   onpointerdown onmouseenter ondrop aria-label aria-hidden aria-checked aria-disabled aria-expanded aria-selected aria-pressed aria-required
   aria-readonly aria-invalid aria-current aria-modal aria-level aria-valuenow aria-valuetext aria-placeholder
   aria-multiselectable aria-description`.split(/\s+/),
);
const FIELD_ATTRIBUTES = new Set("name id autocomplete inputmode maxlength required readonly multiple size list min max".split(" "));
const UNSHOWN = new Set("head script style template noscript link meta defs datalist".split(" "));
const CHILDLESS = new Set("input textarea iframe frame img video audio progress meter".split(" "));
const CONTROLS = new Set("a button input select textarea option summary".split(" "));
const VISIBLE = { visibilityProperty: true };
/** @param {string} text */
const withoutNul = (text) => (text.includes("\0") ? text.replaceAll("\0", "") : text);
const NOT_SPACE = /[^ \n\t\r\f]/;

/** The elements of the captures that the engine is still working on. @type {Map<number, (Element | null)[]>} */
const captures = new Map();
let lastCapture = 0;
let lastWholeSize = 0;

/**
 * @typedef {object} CaptureOptions
 * @property {number} max_nodes
 * @property {number} max_depth
 * @property {boolean} [boxes] rectangles of inline elements too
 * @property {boolean} [urls]
 * @property {boolean} [classes] of code blocks, and what else Markdown needs
 * @property {string} [chosen_css]
 * @property {number[]} marked ids whose places in the capture are wanted
 * @property {{near: number, most: number, whole_below: number, touched: boolean}} [part]
 */

class Capture {
  /** @type {number[]} */ words = [];
  /** @type {string[]} */ strings = [];
  /** @type {(Element | null)[]} */ nodes = [];
  /** @type {[Element, string, Element][]} */ relations = [];
  /** @type {(Document | ShadowRoot)[]} */ roots = [];
  /** @type {Set<Element>} */ wordy = new Set();
  /** @type {Set<Element>} */ chosen = new Set();
  /** @type {Set<Element>} */ marked = new Set();

  /** @param {CaptureOptions} options @param {Part | null} part */
  constructor(options, part) {
    this.options = options;
    this.part = part;
    this.marked = new Set(options.marked.map(byId));
    if (options.chosen_css) this.chosen = new Set(matchesOf(options.chosen_css));
    this.enter(document);
    if (document.documentElement) this.element(document.documentElement, 0, !!part, false, false);
    this.relate();
  }

  /** @param {Document | ShadowRoot} root */
  enter(root) {
    this.roots.push(root);
    const wordy = wordyElements(root);
    if (wordy) for (const element of root.querySelectorAll(wordy)) this.wordy.add(element);
  }

  /** @param {string} name @param {string} value */
  fact(name, value = "") {
    this.strings.push(name, value);
  }

  /** For what a page wrote, which may hold the separator. @param {string} name @param {string | null} value */
  quote(name, value) {
    this.strings.push(name, withoutNul(value ?? ""));
  }

  /**
   * @param {Element} element @param {number} depth
   * @param {boolean} sparse only the part is wanted below here
   * @param {boolean} referenced it names something, so it counts even when hidden
   * @param {boolean} inControl
   */
  element(element, depth, sparse, referenced, inControl) {
    const { words, strings, part } = this;
    if (sparse && part) {
      if (part.whole.has(element)) sparse = false;
      else if (!part.path.has(element)) return;
    }
    const tag = element.localName;
    if (UNSHOWN.has(tag)) return;
    const style = getComputedStyle(element);
    const seen = element.checkVisibility(VISIBLE);
    const display = style.display;
    const listed = tag === "option" || tag === "optgroup";
    const boxless = !seen && (display === "none" || !(display === "contents" || listed || element.checkVisibility()));
    const needed = referenced || tag === "input" || tag === "title" || this.marked.has(element);
    if (boxless && !needed) return;
    if (this.nodes.length > this.options.max_nodes) throw new Fault("too_many_nodes");
    if (depth > this.options.max_depth) throw new Fault("too_deep");

    this.nodes.push(element);
    const header = words.push(ELEMENT | (depth << 2), 0) - 1;
    const start = strings.push(tag, display);
    if (boxless) this.fact(":boxless");
    else if (!seen && style.visibility !== "visible") this.fact(":invisible");
    if (sparse) this.fact(":partial");
    if (this.chosen.has(element)) this.fact(":chosen");
    notes.get(element)?.forEach((value, name) => this.fact(name, name === ":listens" ? audienceOf(element) : value));
    if (element.hasAttributes()) this.attributes(element, tag);
    this.properties(element, tag, style);

    const children = this.childrenOf(element, tag);
    const hasText = !sparse && children.some(isWords);
    inControl ||= CONTROLS.has(tag) && (tag !== "a" || element.hasAttribute("href"));
    // A margin or an indent can move a sentence away; a word is not worth a rectangle.
    const isSentence = hasText && !inControl && (children.length > 1 || /** @type {string} */ (children[0]).length > 11);
    const boxed = !boxless && !listed && (this.looks(element, tag, style, display, hasText, inControl) || (isSentence && display === "inline"));
    if (this.wordy.has(element) || (!children.length && CONTROLS.has(tag) && !CHILDLESS.has(tag))) {
      for (const pseudo of ["::before", "::after"]) {
        const generated = getComputedStyle(element, pseudo);
        const { content } = generated;
        if (content === "none" || generated.display === "none") continue;
        this.quote(pseudo, content);
        if (/[\p{L}\p{N}]/u.test(content) && isUnseen(generated)) this.fact(":unseen", pseudo);
      }
    }
    if (boxed) {
      const box = element.getBoundingClientRect();
      const { x, y, width, height } = box;
      if ((width <= 3 || height <= 3) && isCrushed(element, style, box)) this.fact(":covered");
      words.push(Math.round(x), Math.round(y), Math.round(width), Math.round(height));
    }
    words[header] = (strings.length - start) | (boxed ? 1 : 0);

    for (const child of children) {
      if (typeof child !== "string") this.element(child, depth + 1, sparse, referenced, inControl);
      else if (!sparse) {
        this.nodes.push(null);
        words.push((child === " " ? SPACE : TEXT) | ((depth + 1) << 2));
        if (child !== " ") strings.push(withoutNul(child));
      }
    }
  }

  /** @param {Element} element @param {string} tag @returns {(Element | string)[]} */
  childrenOf(element, tag) {
    if (CHILDLESS.has(tag) || tag === "canvas") return [];
    if (tag === "option") return [/** @type {HTMLOptionElement} */ (element).label];
    if (tag === "details" && !element.hasAttribute("open")) return [...element.querySelectorAll(":scope > summary")].slice(0, 1);
    if (tag === "div" && element.getAttribute("hidden") === "until-found") return [];
    /** @type {(Element | string)[]} */
    const children = [];
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : null;
    if (assigned?.length) {
      for (const node of assigned) addChild(children, node);
      return children;
    }
    const root = shadowOf(element, tag);
    if (root) this.enter(root);
    // Most elements hold only text, whose nodes need no script objects.
    else if (!element.firstElementChild) {
      const text = element.textContent;
      return text ? [text] : children;
    }
    for (let node = (root ?? element).firstChild; node; node = node.nextSibling) addChild(children, node);
    return children;
  }

  /** @param {Element} element @param {string} tag */
  attributes(element, tag) {
    const isField = tag === "input" || tag === "textarea" || tag === "select";
    for (const name of element.getAttributeNames()) {
      if (name.startsWith("on")) {
        if (ATTRIBUTES.has(name)) this.fact(name === "ondrop" ? ":drops" : ":listens", audienceOf(element));
      } else if (ATTRIBUTES.has(name) || (isField && FIELD_ATTRIBUTES.has(name))) this.quote(name, element.getAttribute(name));
      else if (name === "href") this.quote(name, this.options.urls ? addressOf(element, name) : "");
      else if (name === "src" && tag === "img" && this.options.classes && this.options.urls) this.quote(name, addressOf(element, name));
      else if (name === "class" && this.options.classes) this.quote(name, element.getAttribute(name));
      else if (name === "aria-labelledby") this.refer(element, "labelled_by", element.ariaLabelledByElements);
      else if (name === "aria-describedby" && this.options.marked.length) this.refer(element, "described_by", element.ariaDescribedByElements);
    }
  }

  /** @param {Element} element @param {string} kind @param {readonly Element[] | null} others */
  refer(element, kind, others) {
    for (const other of others ?? []) this.relations.push([element, kind, other]);
  }

  /** @param {Element} element @param {string} tag @param {CSSStyleDeclaration} style */
  properties(element, tag, style) {
    const field = /** @type {HTMLInputElement} */ (element);
    switch (tag) {
      case "input":
      case "textarea":
        if (["button", "submit", "reset"].includes(field.type)) this.quote(":caption", field.value);
        else if (field.value) this.fact(":filled");
        if (field.checked) this.fact(":checked");
        if (field.indeterminate) this.fact(":mixed");
        if (field.matches(":user-invalid")) this.fact(":invalid");
        if (style.getPropertyValue("-webkit-text-security") !== "none") this.fact(":concealed");
      // falls through
      case "button":
      case "select":
        if (field.matches(":disabled")) this.fact(":disabled");
        break;
      case "option":
        if (/** @type {HTMLOptionElement} */ (element).selected) this.fact(":selected");
        if (element.matches(":disabled")) this.fact(":disabled");
        break;
      case "ol":
        if (style.listStyleType === "none") this.fact(":unnumbered");
        break;
      case "details":
        if (element.hasAttribute("open")) this.fact(":open");
        break;
      case "dialog":
        if (element.matches(":modal")) this.fact(":modal");
        break;
      case "progress":
      case "meter":
        this.fact(":caption", `${field.value}/${field.max}`);
        break;
      case "math":
        if (this.options.classes) this.quote(":tex", element.querySelector('annotation[encoding$="tex"]')?.textContent ?? null);
        break;
      case "html":
        if (document.designMode === "on") this.fact("contenteditable");
        if (isCanvasDark(style)) this.fact(":ground", "rgb(18, 18, 18)");
    }
  }

  /**
   * The styles that decide whether a person sees it.
   * @param {Element} element @param {string} tag @param {CSSStyleDeclaration} style @param {string} display
   * @param {boolean} hasText @param {boolean} inControl
   * @returns {boolean} whether its rectangle is needed too
   */
  looks(element, tag, style, display, hasText, inControl) {
    const { opacity, position, backgroundColor } = style;
    if (opacity !== "1") this.fact(":opacity", opacity);
    if (backgroundColor !== "rgba(0, 0, 0, 0)") this.fact(":ground", backgroundColor);
    if (position !== "static") {
      const held = position === "fixed" && /** @type {HTMLElement} */ (element).offsetParent;
      this.fact(":position", held ? "absolute" : position);
      if (style.zIndex[0] === "-" && isBuried(element)) this.fact(":covered");
    }
    if (!inControl) {
      const { cursor } = style;
      if (cursor !== "auto") this.fact(":cursor", cursor);
    }
    if (hasText) {
      this.fact(":ink", inkOf(tag, style));
      this.fact(":size", style.fontSize);
      if (style.getPropertyValue("-webkit-text-security") !== "none") this.fact(":concealed");
    }
    if (display === "contents") return false;
    if (display === "inline") return position !== "static" || !!this.options.boxes || CHILDLESS.has(tag);

    const { overflow, clipPath, filter } = style;
    if (overflow !== "visible") {
      this.fact(":overflow", overflow);
      if (element.scrollHeight > element.clientHeight + 1) this.fact(":taller", `${element.scrollHeight}`);
      if (element.scrollWidth > element.clientWidth + 1) this.fact(":wider");
    }
    if (clipPath !== "none") this.fact(":clip", clipPath);
    else if (position === "absolute" || position === "fixed") this.fact(":clip", style.getPropertyValue("clip"));
    if (filter !== "none") this.fact(":filter", filter);
    if (hasText || display === "block") {
      const collapse = style.whiteSpaceCollapse;
      if (collapse !== "collapse") this.fact(":spaces", collapse);
    }
    if (hasText) {
      const { textIndent } = style;
      if (textIndent !== "0px") this.fact(":indent", textIndent);
    }
    return true;
  }

  /** Writes the relations, first capturing any label that the walk passed over. */
  relate() {
    const labels = this.roots.flatMap((root) => [...root.querySelectorAll("label")]);
    for (const label of labels) if (label.control) this.relations.push([label.control, "label", label]);
    for (const element of this.marked) this.relations.push([element, "marked", element]);
    if (!this.relations.length) return;

    /** @type {Map<Element | null, number>} */
    const places = new Map(this.relations.flatMap(([from, , to]) => [[from, -1], [to, -1]]));
    /** @param {number} start */
    const findPlaces = (start) => {
      for (let i = start; i < this.nodes.length; i++) if (places.get(this.nodes[i]) === -1) places.set(this.nodes[i], i);
    };
    findPlaces(0);
    for (const [from, kind, to] of [...this.relations]) {
      if (places.get(from) === -1 && from !== to) continue;
      if (places.get(to) === -1 || (kind !== "marked" && !to.checkVisibility(VISIBLE))) {
        const start = this.nodes.length;
        this.element(to, 0, false, true, false);
        if (this.nodes.length === start) continue;
        this.words.push(RELATION, from === to ? start : (places.get(from) ?? 0), start);
      } else this.words.push(RELATION, places.get(from) ?? 0, places.get(to) ?? 0);
      this.strings.push(kind === "marked" ? `marked ${idOf(from)}` : kind);
    }
  }
}

/** @param {Element | string} child */
const isWords = (child) => typeof child === "string" && NOT_SPACE.test(child);

/** @param {(Element | string)[]} children @param {Node} node */
function addChild(children, node) {
  const type = node.nodeType;
  if (type === 1) children.push(/** @type {Element} */ (node));
  else if (type === 3) children.push(/** @type {Text} */ (node).data);
}

/** @param {Element} link @param {string} attribute */
const addressOf = (link, attribute) => URL.parse(link.getAttribute(attribute) ?? "", link.baseURI)?.href ?? "";

/** @param {CaptureOptions} options */
function capture(options) {
  watch(document);
  hearEarlyScript();
  const limits = options.part;
  const small = !limits || (lastWholeSize <= 3 * limits.whole_below && hasAtMost(document.documentElement, limits.whole_below));
  const part = small ? null : partAround([...options.marked.map(byId), ...(limits.touched ? touched : [])], limits);
  // Counting takes a moment, where walking up to the limit would take seconds.
  if (!part && document.getElementsByTagName("*").length > options.max_nodes) throw new Fault("too_many_nodes");
  const rootCount = shadowRoots.size;
  let made = new Capture(options, part);
  if (shadowRoots.size > rootCount && hearEarlyScript()) made = new Capture(options, part);
  if (!part) lastWholeSize = made.nodes.length;

  const incomplete = !!part && (part.incomplete || touched.size >= MAX_TOUCHED);
  const removed = removedAny || (!!part && [...touched].some((element) => element.matches("body :not(script, style, :empty)") && !element.checkVisibility(VISIBLE)));
  if (!limits || limits.touched) {
    touched.clear();
    removedAny = false;
  } else part?.whole.forEach(touch);

  captures.set(++lastCapture, made.nodes);
  captures.delete(lastCapture - 8);
  const head = { number: lastCapture, changes: changeCount, partial: !!part, incomplete, removed, ...whereabouts() };
  return { head, words: new Int32Array(made.words), text: made.strings.join("\0").toWellFormed() };
}

function whereabouts() {
  const { scrollWidth = 0, scrollHeight = 0 } = document.scrollingElement ?? {};
  return {
    url: location.href,
    title: document.title.toWellFormed(),
    top: window === top,
    magnified: (visualViewport?.scale ?? 1) !== 1,
    window: [scrollX, scrollY, innerWidth, innerHeight],
    extent: [scrollWidth, scrollHeight],
    right_to_left: !!document.body && getComputedStyle(document.body).direction === "rtl",
  };
}
