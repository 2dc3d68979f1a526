// What the engine asks about a capture once it has read it.

/** @param {number} number @returns {(index: number) => HTMLInputElement} */
function elementsOfCapture(number) {
  const nodes = captures.get(number);
  if (!nodes) throw new Fault("gone");
  return (index) => /** @type {HTMLInputElement} */ (nodes[index]);
}

/**
 * Hands over the values of the fields that the engine has judged ordinary, and remembers those it has not.
 * @param {{number: number, values: number[], seal: [number, number][], faint: number[]}} args
 */
function details({ number, values, seal, faint }) {
  const at = elementsOfCapture(number);
  for (const [index, kind] of seal) note(at(index), ":sealed", `${kind}`);
  /** @param {HTMLInputElement} field */
  const valueOf = (field) => (field.files ? [...field.files].map(({ name }) => name).join(", ") : field.value).toWellFormed();
  return { values: values.map(at).map(valueOf), backed: faint.length ? backdrops(captures.get(number) ?? [], faint.map(at)) : [] };
}

/**
 * For each element, whether anything but a plain background colour of its ancestors lies behind its text.
 * @param {(Element | null)[]} nodes @param {Element[]} elements @returns {boolean[]}
 */
function backdrops(nodes, elements) {
  const allPainted = () => nodes.flatMap((element) => {
    if (!element) return [];
    const { backgroundImage, backgroundColor, position } = getComputedStyle(element);
    const decorated = position !== "static" && ["::before", "::after"].some((pseudo) => {
      const style = getComputedStyle(element, pseudo);
      return style.content !== "none" && (style.backgroundImage !== "none" || style.backgroundColor !== "rgba(0, 0, 0, 0)");
    });
    const pictured = decorated || backgroundImage !== "none" || element.matches("img, video, canvas, iframe, rect, circle, ellipse, path, polygon, image, use");
    if (!pictured && backgroundColor === "rgba(0, 0, 0, 0)") return [];
    return [{ element, pictured, backgroundColor, box: element.getBoundingClientRect() }];
  });
  /** @type {ReturnType<typeof allPainted> | undefined} */
  let painted;
  return elements.map((element) => {
    const style = getComputedStyle(element);
    if (style.textShadow !== "none" || style.webkitTextStrokeWidth !== "0px" || style.stroke !== "none") return true;
    const line = lineage(element);
    if (line.some((outer) => getComputedStyle(outer).backgroundClip.includes("text"))) return true;
    if (isClear(inkOf(element.localName, style))) return false;
    const { left, top, width, height } = element.getBoundingClientRect();
    const [x, y] = [left + width / 2, top + height / 2];
    const ground = line.find((outer) => {
      const { backgroundImage, backgroundColor } = getComputedStyle(outer);
      return backgroundImage !== "none" || backgroundColor.startsWith("rgb(");
    });
    if (ground && getComputedStyle(ground).backgroundImage !== "none") {
      // The page's picture, and a pane's, lie behind all that can be scrolled to.
      const box = ground.getBoundingClientRect();
      if (ground.matches("html, body") || (box.left <= x && x <= box.right && box.top <= y && y <= box.bottom)) return true;
      if (line.slice(0, line.indexOf(ground) + 1).some((outer) => /auto|scroll/.test(getComputedStyle(outer).overflow))) return true;
    }
    const under = (painted ??= allPainted()).filter(({ box }) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom);
    const lowest = under.findLastIndex((other) => line.includes(other.element) && other.backgroundColor.startsWith("rgb("));
    return under
      .slice(Math.max(lowest, 0))
      .some((other) => other.pictured || (!line.includes(other.element) && other.backgroundColor !== style.webkitTextFillColor));
  });
}

/**
 * Numbers the elements that an agent may act on, and tells more about some. This ends the capture.
 * @param {{number: number, keep: number[], nameless: number[], targets: number[]}} args
 */
function claim({ number, keep, nameless, targets }) {
  const at = elementsOfCapture(number);
  captures.delete(number);
  /** @param {Element} element */
  const clues = (element) =>
    [element, ...element.querySelectorAll("i, svg, use, img, span")]
      .slice(0, 4)
      .flatMap((part) => ["data-icon", "class", "id", "name", "src", "href"].map((name) => [name, part.getAttribute(name) ?? ""]))
      .concat(element.firstChild ? [] : paintOf(element))
      .filter(([, value]) => value)
      .map(([name, value]) => [name, value.slice(0, 200).toWellFormed()]);
  return { ids: keep.map(at).map(idOf), clues: nameless.map(at).map(clues), targets: targets.map(at).map(targetFacts) };
}

/** What an empty element shows. @param {Element} element @returns {string[][]} */
function paintOf(element) {
  const { content, backgroundImage, backgroundColor } = getComputedStyle(element);
  return [
    ["picture", /^url\("(http[^"]+)/.exec(content === "normal" ? backgroundImage : content)?.[1] ?? ""],
    ["colour", backgroundColor.startsWith("rgb(") && !element.matches("input, textarea, select, :read-write") ? backgroundColor : ""],
  ];
}

/** @param {HTMLInputElement} element */
function targetFacts(element) {
  const form = element instanceof HTMLFormElement ? element : element.form;
  const isField = element.matches("input:not([type=button], [type=submit], [type=reset], [type=checkbox], [type=radio]), textarea");
  return {
    tag: element.localName,
    attributes: [...element.attributes]
      .filter(({ name }) => !(isField && name === "value"))
      .map(({ name, value }) => [name, value.slice(0, 2000).toWellFormed()]),
    address: element.hasAttribute("href") ? addressOf(element, "href") : "",
    submits: !!form && (form === /** @type {Element} */ (element) || ["submit", "image"].includes(element.type)),
  };
}
