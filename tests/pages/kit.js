// What the case pages share. `say` adds to the line that a case reads the page's own state from.
const el = (id) => document.getElementById(id);
const said = [];
function say(...words) {
  said.push(words.join(" "));
  el("out").textContent = `RESULT ${said.join("; ")}.`;
}
/** This page on the other of two sites. */
function elsewhere(query) {
  const url = new URL(location.href);
  url.hostname = url.hostname === "localhost" ? "127.0.0.1" : "localhost";
  url.search = query;
  return url.href;
}
const part = location.search.slice(1);
