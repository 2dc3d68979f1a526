// Focus, selection and the few edits that no trusted input can make.

/**
 * @param {{id: number, select: "all" | "end" | "keep"}} args
 * @returns {Promise<boolean>} whether it has the focus now
 */
async function focusOn({ id, select }) {
  const element = byId(id);
  const had = lineage(focused()).includes(element);
  element.focus();
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    if (select === "all") element.select();
    else if (select === "end" && !had) getSelection()?.modify("move", "forward", "documentboundary");
  } else if (element.isContentEditable && (select === "all" || (select === "end" && !had))) {
    getSelection()?.selectAllChildren(element);
    if (select === "end") getSelection()?.collapseToEnd();
    // Editors learn of a selection from an event, which comes with the next frame at the latest.
    await nextFrames({ count: 1 });
  }
  touch(element);
  expectKeys();
  return lineage(focused()).includes(element);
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

/** Whether a field took the text, give or take the page's own formatting. @param {{id: number, value: string}} args */
function holds({ id, value }) {
  const element = elementOfId.get(id)?.deref();
  if (!(element instanceof HTMLElement) || !element.isConnected) return true;
  const bare = (/** @type {string} */ text) => text.replace(/[^\p{L}\p{N}]+/gu, "").toLowerCase();
  const content = "value" in element ? `${element.value}` : element.innerText;
  if (content === value) return true;
  if (!value) return element.isContentEditable || !/[\p{L}1-9]/u.test(content);
  return !!content && bare(content).includes(bare(value));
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
    if (performance.now() > end) return false;
    await nextChange({ since: changeCount, ms: 50 });
  }
  return true;
}
