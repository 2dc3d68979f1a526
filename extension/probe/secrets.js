// Finds where on the page the texts and fields lie that the host has masked.

/** @typedef {{texts: string[], ids: number[]}} Hidden */

/** The texts of one tree with all white space taken out, as one string, and where each node starts in it. @param {Node} root */
function squeezed(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  /** @type {[Text, number][]} */
  const starts = [];
  let all = "";
  for (let node; (node = /** @type {Text | null} */ (walker.nextNode())); ) {
    if (node.parentElement?.matches(UNDRAWN)) continue;
    starts.push([node, all.length]);
    all += node.data.replace(BLANK, "");
  }
  return { all, starts };
}

const UNDRAWN = "script, style, noscript, title";
const BLANK = /[\s\p{C}]/gu;

/** @param {string[]} texts @returns {{ranges: Range[], missing: number[]}} */
function rangesOf(texts) {
  const ranges = [];
  const missing = new Set(texts.keys());
  for (const root of texts.length ? allRoots() : []) {
    const { all, starts } = squeezed(root);
    /** @param {number} offset @returns {[Text, number]} the character at that offset */
    const place = (offset) => {
      const [node, start] = /** @type {[Text, number]} */ (starts.findLast(([, start]) => start <= offset));
      const blanked = node.data.replace(BLANK, (blank) => " ".repeat(blank.length));
      let index = -1;
      for (let seen = -1; seen < offset - start; ) if (blanked[++index] !== " ") seen++;
      return [node, index];
    };
    for (const [number, text] of texts.entries()) {
      const wanted = text.replace(BLANK, "");
      for (let at = all.indexOf(wanted); wanted && at >= 0; at = all.indexOf(wanted, at + wanted.length)) {
        const range = new Range();
        const [last, index] = place(at + wanted.length - 1);
        range.setStart(...place(at));
        range.setEnd(last, index + 1);
        ranges.push(range);
        missing.delete(number);
      }
    }
  }
  return { ranges, missing: [...missing] };
}

/** @param {Hidden} hidden */
function secretBoxes({ texts, ids }) {
  const { ranges, missing } = rangesOf(texts);
  return { boxes: [...ranges.flatMap((range) => [...range.getClientRects()].map(corners)), ...bounds({ ids })], missing };
}

/** Square pictures, which beside a set-up key are its QR code. */
function squarePictures() {
  return allRoots()
    .flatMap((root) => [...root.querySelectorAll("img, canvas, svg")])
    .filter((picture) => {
      const { width, height } = picture.getBoundingClientRect();
      return width >= 64 && Math.abs(width - height) <= width / 10;
    })
    .map(idOf);
}

/** @type {Animation[]} */
let veils = [];

/**
 * Takes the secrets out of what is drawn, by an animation, which the page's observers do not see.
 * @param {Hidden} hidden @returns {{hidden: boolean, missing: number[]}}
 */
function veil({ texts, ids }) {
  const { ranges, missing } = rangesOf(texts);
  const holders = ranges.map(({ commonAncestorContainer: node }) => (node instanceof Element ? node : flatParent(node)));
  /** @param {Element | null} element @returns {Element[]} */
  const withContent = (element) =>
    element ? [element, ...[...element.children, ...(shadowOf(element)?.children ?? [])].flatMap(withContent)] : [];
  const elements = [...holders, ...ids.map(byId)].flatMap(withContent);
  veils.push(...elements.map((element) => element.animate({ visibility: ["hidden", "hidden"] }, { fill: "both" })));
  return { hidden: elements.every((element) => getComputedStyle(element).visibility === "hidden"), missing };
}

function unveil() {
  for (const animation of veils) animation.cancel();
  [veils, written] = [[], []];
  scribe.disconnect();
}

/** @param {Hidden} hidden @returns {string | null} the selected text, or null if it touches anything hidden */
function selectedText({ texts, ids }) {
  const elements = ids.flatMap((id) => elementOfId.get(id)?.deref() ?? []);
  if (lineage(focused()).some((outer) => elements.includes(outer))) return null;
  const selection = getSelection();
  const { ranges } = rangesOf(texts);
  const text = `${selection}`.toWellFormed();
  const field = /** @type {HTMLInputElement | null} */ (focused());
  if (field?.matches("input, textarea")) {
    return field.selectionStart === null ? text : field.value.slice(field.selectionStart, field.selectionEnd ?? 0).toWellFormed();
  }
  if (!selection?.rangeCount) return text;
  const chosen = selection.getRangeAt(0);
  const nodes = [...elements, ...ranges.map((range) => range.commonAncestorContainer)];
  // Ranges in different trees cannot be compared.
  const touches = nodes.some((node) => node.getRootNode() !== document || chosen.intersectsNode(node));
  return touches ? null : text;
}

/** @type {string[]} */
let written = [];
const scribe = new MutationObserver((records) => {
  for (const { addedNodes, removedNodes, target, oldValue } of records) {
    const nodes = target instanceof Text ? [target] : [...addedNodes, ...removedNodes];
    written.push(oldValue ?? "", ...nodes.map((node) => node.textContent ?? ""));
  }
});

/** Every text, shown or not. From now on, what the page writes is noted too. */
function allTexts() {
  written = [];
  return allRoots().flatMap((root) => {
    scribe.observe(root, { subtree: true, childList: true, characterData: true, characterDataOldValue: true });
    return squeezed(root).starts.map(([node]) => node.data.trim().toWellFormed()).filter((text) => text.length >= 8);
  });
}

function writtenTexts() {
  scribe.disconnect();
  return written.splice(0).filter(Boolean).map((text) => text.toWellFormed());
}
