// Ways to hide content that take several styles to tell. The capture asks only about the rare elements that may use them.

/** Whether a box that is drawn flat takes its content with it. @param {Element} element @param {CSSStyleDeclaration} style @param {DOMRect} box */
function isCrushed(element, style, box) {
  if (!(element instanceof HTMLElement) || !element.firstChild) return false;
  const isScaled = element.offsetHeight > 4 * box.height + 2 || element.offsetWidth > 4 * box.width + 2;
  return isScaled || style.contentVisibility === "hidden" || /paint|strict|content/.test(style.contain);
}

/** Whether an element with a negative `z-index` lies under the background of one around it. @param {Element} element */
function isBuried(element) {
  const box = element.getBoundingClientRect();
  for (const outer of lineage(element).slice(1, -2)) {
    const style = getComputedStyle(outer);
    const stacks = [style.zIndex, style.isolation, style.willChange, style.transform, style.translate, style.filter, style.contain];
    if (stacks.some((value) => value !== "auto" && value !== "none") || style.opacity !== "1" || /fixed|sticky/.test(style.position)) break;
    const { top, bottom } = outer.getBoundingClientRect();
    if (style.backgroundColor.startsWith("rgb(") && top <= box.top && box.bottom <= bottom) return true;
  }
  return false;
}

/** @param {string} colour */
const isClear = (colour) => /^rgba.*, 0\)$/.test(colour);

/** Whether generated words, which have no box to ask, are kept from sight. @param {CSSStyleDeclaration} style */
function isUnseen(style) {
  const isClipped = style.overflow !== "visible" && (parseFloat(style.width) <= 2 || parseFloat(style.height) <= 2);
  if (isClipped || style.visibility !== "visible" || isClear(style.webkitTextFillColor)) return true;
  return Number(style.opacity) < 0.1 || parseFloat(style.fontSize) < 4.5 || parseFloat(style.left) < -900;
}

/** Whether the browser draws the page on a dark canvas. @param {CSSStyleDeclaration} style of the root */
function isCanvasDark({ colorScheme }) {
  const schemes = colorScheme === "normal" ? (document.querySelector("meta[name=color-scheme i]")?.getAttribute("content") ?? "") : colorScheme;
  return schemes.includes("dark") && (!schemes.includes("light") || matchMedia("(prefers-color-scheme: dark)").matches);
}

/** The colour of an element's letters. @param {string} tag @param {CSSStyleDeclaration} style */
function inkOf(tag, style) {
  if (tag !== "text" && tag !== "tspan") return style.webkitTextFillColor;
  return style.fill === "none" || style.fillOpacity === "0" ? "rgba(0, 0, 0, 0)" : style.fill;
}
