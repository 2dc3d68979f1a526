/** Shows an editor's own document, with a slash between its lines. */
export const show = (lines) => (el("out").textContent = `STATE ${lines.join("/")} END`);
