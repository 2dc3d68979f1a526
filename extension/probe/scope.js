// Works out which parts of a large document a capture covers.

/**
 * @typedef {object} Part
 * @property {Set<Element>} whole elements captured with all that is in them
 * @property {Set<Element>} path their ancestors
 * @property {boolean} incomplete something that was asked for is too large
 */

/**
 * Each element with its largest small ancestor, its form or dialog, and what introduces those.
 * @param {Iterable<Element>} elements @param {{near: number, most: number}} limits @returns {Part}
 */
function partAround(elements, { near, most }) {
  /** @type {Part} */
  const part = { whole: new Set(), path: new Set(), incomplete: false };
  for (const element of elements) {
    if (!element.isConnected) continue;
    const line = lineage(element);
    const fitting = line.findLastIndex(
      (outer, height) => hasAtMost(outer, !height || outer.matches("form, dialog, [role$=dialog]") ? most : near),
    );
    if (fitting >= 0) part.whole.add(line[fitting]);
    else part.incomplete = true;
    if (fitting >= 0) for (const neighbour of sharingItsLine(line[fitting])) if (hasAtMost(neighbour, 30)) part.whole.add(neighbour);
    for (const outer of line.slice(fitting + 1)) part.path.add(outer);
    for (const outer of line.slice(Math.max(fitting, 0))) {
      const before = outer.previousElementSibling;
      const first = outer.parentElement?.firstElementChild;
      for (const context of [before, before?.previousElementSibling, first]) {
        if (context && hasAtMost(context, 30)) part.whole.add(context);
      }
    }
  }
  return part;
}

/** A line that is captured in part would pass for a changed one. @param {Element} element */
function* sharingItsLine(element) {
  const isInline = (/** @type {Element} */ other) => /^(inline|none)/.test(getComputedStyle(other).display);
  if (!isInline(element)) return;
  for (const way of /** @type {const} */ (["previousElementSibling", "nextElementSibling"])) {
    for (let next = element[way], left = 20; next && left-- && isInline(next); next = next[way]) yield next;
  }
}
