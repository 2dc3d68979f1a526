// Focus, selection and the few edits that no trusted input can make.

/** What each field held before it was last filled. @type {WeakMap<Element, string>} */
const replaced = new WeakMap();

/**
 * @param {{id: number, select: "all" | "end" | "after_fill" | "keep"}} args
 * @returns {Promise<boolean>} whether it has the focus now
 */
async function focusOn({ id, select }) {
  const element = byId(id);
  const had = select !== "after_fill" && lineage(focused()).includes(element);
  element.focus();
  if (select === "all") replaced.set(element, contentOf(element));
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    if (select === "all") element.select();
    else if (select === "end" && !had) getSelection()?.modify("move", "forward", "documentboundary");
  } else if (element.isContentEditable && (select === "all" || (select !== "keep" && !had))) {
    getSelection()?.selectAllChildren(element);
    if (select !== "all") getSelection()?.collapseToEnd();
    // Editors learn of a selection from an event, which comes with the next frame at the latest.
    await nextFrames({ count: 1 });
  }
  touch(element);
  expectKeys();
  return lineage(focused()).includes(element);
}

/**
 * Whether the page could tell an edit command, which raises only a trusted `input`, from the browser's own input. That
 * also raises `beforeinput`, `textInput` and `keyup`, comes a while after the focus, and counts as a use of the page.
 * @param {Element} element
 */
function needsRealInput(element) {
  hearEarlyScript();
  const listens = (/** @type {Element} */ outer) => notes.get(outer)?.has(":typing") || outer.matches("[onfocus], [onfocusin], [onbeforeinput], [onkeyup]");
  return !element.matches("input, textarea") || !navigator.userActivation.hasBeenActive || lineage(element).some(listens);
}

/**
 * Focuses a field and replaces its text in one step.
 * @param {{id: number, value: string}} args
 * @returns {Promise<boolean | null>} whether it holds the text; null if nothing was entered
 */
async function enter({ id, value }) {
  const field = /** @type {HTMLInputElement} */ (byId(id));
  field.focus();
  replaced.set(field, field.value);
  field.select();
  touch(field);
  if (focused() !== field || !document.execCommand("insertText", false, value)) return null;
  await scheduler.postTask(() => {});
  return holds({ id, value });
}

/** @param {Element} element */
function announce(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** For dates, colours and sliders, whose pickers lie outside the page. @param {{id: number, value: string}} args */
function setValue({ id, value }) {
  const field = /** @type {HTMLInputElement} */ (byId(id));
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value = value;
  const sameNumber = field.type === "range" && Number(trial.value) === Number(value);
  const sameMoment = field.type === "datetime-local" && !!trial.value;
  if (trial.value.toLowerCase() !== value.toLowerCase() && !sameNumber && !sameMoment) return false;
  field.focus();
  field.value = value;
  announce(field);
  return true;
}

/** Focus and edit in one step, so that no other frame can take the focus and the secret. @param {{id: number, value: string}} args */
function insertSecret({ id, value }) {
  const first = /** @type {HTMLInputElement} */ (byId(id));
  const isSplit = first.maxLength === 1;
  const fields = [.../** @type {ParentNode} */ (first.getRootNode()).querySelectorAll("input")].filter((field) => field.maxLength === 1);
  return (isSplit ? [...value] : [value]).every((part, nth) => {
    const field = isSplit ? fields[fields.indexOf(first) + nth] : first;
    // The guard has judged only the first, and the others by what they are sealed as.
    if (!field || notes.get(field)?.get(":sealed") !== notes.get(first)?.get(":sealed")) return false;
    field.focus();
    field.select();
    return focused() === field && document.execCommand("insertText", false, part);
  });
}

/** @param {{id: number, kind: number}} args */
function seal({ id, kind }) {
  note(byId(id), ":sealed", `${kind}`);
}

/** A field's text; an editor's without its placeholder. @param {HTMLElement} element */
function contentOf(element) {
  if ("value" in element) return `${element.value}`;
  const fixed = [.../** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll("[contenteditable=false]"))];
  return fixed.reduce((text, part) => text.replace(part.innerText, ""), element.innerText);
}

/** Whether a field took the text, give or take the page's own formatting. @param {{id: number, value: string}} args */
function holds({ id, value }) {
  const element = elementOfId.get(id)?.deref();
  if (!(element instanceof HTMLElement) || !element.isConnected) return true;
  const content = contentOf(element);
  if (content === value) return true;
  const bare = (/** @type {string} */ text) => text.replace(/[^\p{L}\p{N}]+/gu, "").toLowerCase();
  const [now, wanted, before] = [content, value, replaced.get(element) ?? ""].map(bare);
  if (!value) return !/[\p{L}1-9]/u.test(content) || (now !== before && !element.isContentEditable);
  // Digits may be grouped and a currency added, but a number must keep its size and its sign.
  if (/^-?\d*\.?\d+$/.test(value)) {
    const figure = content.replace("−", "-").replace(/[^\d.,-]/g, "");
    const readings = [figure.replaceAll(",", ""), figure.replaceAll(".", "").replace(",", ".")];
    if (figure && readings.some((reading) => Number(reading) === Number(value))) return true;
    // Only a long run of digits, such as a phone number, may get others before it.
    if (!/^\d{6,}$/.test(value) || figure === content) return now.replace(/\D/g, "") === value;
  }
  if (now === wanted) return content !== "";
  // A code editor draws only the lines around the caret.
  if (element.isContentEditable && wanted.length > 500 && now !== before && wanted.includes(now.slice(-100))) return true;
  const keptOldText = before.length > 2 && ([before + wanted, wanted + before].includes(now) || (now === before && /\p{L}{4}/u.test(now.replace(wanted, ""))));
  return now.includes(wanted) && !keptOldText;
}

/** @param {{id: number}} args @returns {{label: string, value: string, disabled: boolean}[]} */
function options({ id }) {
  return [.../** @type {HTMLSelectElement} */ (byId(id)).options].map((option) => ({
    label: option.label.toWellFormed(),
    value: option.value.toWellFormed(),
    disabled: option.matches(":disabled") || option.hidden === true,
  }));
}

/** @param {{id: number, indices: number[]}} args @returns {boolean} whether the page left them chosen */
function choose({ id, indices }) {
  const list = /** @type {HTMLSelectElement} */ (byId(id));
  const wanted = indices.map((index) => list.options[index]);
  list.focus();
  list.selectedIndex = -1;
  for (const option of wanted) option.selected = true;
  touch(list);
  announce(list);
  return wanted.every((option) => option.selected || !option.isConnected);
}

/** Opens the file chooser, which the host intercepts. @param {{id: number}} args */
function openChooser({ id }) {
  byId(id).click();
}

/** Waits for a toggle to show a state. @param {{id: number, checked: boolean, ms: number}} args */
async function becomesChecked({ id, checked, ms }) {
  const toggle = /** @type {HTMLInputElement} */ (byId(id));
  const state = () => (toggle instanceof HTMLInputElement ? toggle.checked : (/** @type {Element} */ (toggle).ariaChecked ?? /** @type {Element} */ (toggle).ariaPressed) === "true");
  for (const end = performance.now() + ms; toggle.isConnected && state() !== checked; ) {
    if (performance.now() >= end) return false;
    await nextChange({ since: changeCount, ms: 50 });
  }
  return true;
}
