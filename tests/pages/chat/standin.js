// A stand-in for Qwen or DeepSeek, made from the little that is known of their markup. tests/e2e/ask/standin.rs serves it.
// Like the real ones it draws itself after it has loaded, and replaces its nodes on every change.

const text = (raw) => raw.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const when = (holds, html) => (holds ? html : "");
const api = (path, body) => fetch(`/api/${path}`, { method: "POST", body: JSON.stringify(body) }).then((reply) => reply.json());
const $ = (css) => document.querySelector(css);
const MODELS = ["Qwen3.8-Max-Preview", "Qwen3.7-Max", "Qwen3.7-Plus"];

const state = { id: null, turns: [], files: [], menu: "", model: "", thinking: false, search: false, sending: false };
const isGenerating = () => state.sending || state.turns.at(-1)?.frame.generating;
const chips = (files) => files.map((file) => `<div>${text(file.name)} ${when(file.busy, "<span>Uploading...</span>")}</div>`).join("");
const prompt = (turn) => `${chips(turn.files)}<div style="white-space: pre-wrap">${text(turn.prompt)}</div>`;
const ICON = `<svg width="20" height="20"><circle cx="10" cy="10" r="8"/></svg>`;

const qwen = {
  path: "/c/",
  model: MODELS[2],
  input: `<textarea class="message-input-textarea" placeholder="How can I help you today?"></textarea>
    <input id="filesUpload" type="file" multiple hidden>`,
  head: () => `<div aria-label="Select Model" data-do="menu" data-value="model"><span class="index-model-selector-text-x1">${state.model}</span></div>
    ${when(state.menu === "model", `<div role="listbox">${MODELS.filter((model) => model !== SETUP.lacks).map((model) =>
      `<div role="option" data-do="model" data-value="${model}"><span class="index-model-item-name-x2">${model}</span><span>Newer than Qwen3.7-Max</span></div>`).join("")}</div>`)}`,
  turns: () => state.turns.map(({ frame, ...turn }) => {
    const box = (html) => `<div class="response-message-box"><div class="response-message-content phase-answer"><div class="qwen-markdown">${html}</div></div>
      ${when(frame.second && !frame.generating, `<button class="smulti-make-better" data-do="again">I prefer this</button>`)}</div>`;
    return `<div class="qwen-chat-message-user">${prompt(turn)}</div><div class="qwen-chat-message-assistant">
      ${when(frame.thinking, `<div class="qwen-thinking-status-card-title-text">${frame.thinking}</div>`)}
      ${when(frame.html, box(frame.html))}${when(frame.second, box(frame.second))}${frame.stray ?? ""}
      ${when(frame.error, `<div class="qwen-messsage-status">${frame.error}</div>`)}
      ${when(!frame.generating, `<button aria-label="Regenerate" data-do="again">${ICON}</button>`)}</div>`;
  }).join(""),
  tools: () => `<div class="mode-select-open" data-do="menu" data-value="attach">+</div>
    ${when(state.menu === "attach", `<ul role="menu"><li role="menuitem" data-menu-id="rc-menu-7-upload" data-do="choose">Upload attachment</li></ul>`)}
    <div class="qwen-select-thinking" data-do="menu" data-value="mode">${state.thinking ? "Thinking" : "Fast"}</div>
    ${when(state.menu === "mode", ["Thinking", "Fast"].map((mode) => `<div class="ant-select-item-option" data-do="mode" data-value="${mode}">${mode}</div>`).join(""))}
    <button aria-label="Stop" style="visibility: hidden">${ICON}</button><button aria-label="Detener" style="opacity: 0">${ICON}</button>
    <div class="chat-prompt-send-button">${isGenerating() ? `<button aria-label="Stop">${ICON}</button>`
      : `<button class="send-button ${when(!$("textarea").value, "disabled")}" aria-label="Send" data-do="send">${ICON}</button>`}</div>`,
};

const deepseek = {
  path: "/a/chat/s/",
  model: "default",
  input: `<textarea name="search" placeholder="Message DeepSeek"></textarea><input type="file" multiple hidden>`,
  head: () => when(!state.id && !state.turns.length, ["default", "expert", "vision"].map((model) =>
    `<div data-model-type="${model}" data-do="model" data-value="${model}">${model}</div>`).join("")),
  turns() {
    const items = state.turns.flatMap(({ frame, ...turn }) => [
      `<div>${prompt(turn)}${when(frame.error, `<div class="ds-button ds-button--warning" data-do="again">${ICON}</div><span>${frame.error}</span>`)}</div>`,
      `<div>${when(frame.thinking, `<div class="ds-think-content"><div class="ds-markdown">${frame.thinking}</div></div>`)}
       ${when(frame.html, `<div class="ds-markdown ds-assistant-message-main-content">${frame.html}</div>`)}</div>`,
    ]);
    return `<div class="ds-virtual-list-visible-items">${items.slice(-(state.turns.at(-1)?.frame.drawn ?? 4)).join("")}</div>`;
  },
  tools: () => `<div role="button" aria-pressed="${state.thinking}" data-do="toggle" data-value="thinking">DeepThink</div>
    <div role="button" aria-pressed="${state.search}" data-do="toggle" data-value="search">Search</div>
    ${isGenerating() ? `<div role="button" class="ds-button" aria-label="Stop">${ICON}</div>`
      : `<div class="ds-button ds-button--primary ds-button--filled ds-button--circle" data-do="send">${ICON}</div>`}`,
};

const skin = { qwen, deepseek }[SETUP.skin];
const drawn = {};

function draw() {
  for (const [id, html] of Object.entries({ head: skin.head(), turns: skin.turns(), files: chips(state.files), tools: skin.tools() })) {
    if (drawn[id] !== html) $(`#${id}`).innerHTML = drawn[id] = html;
  }
}

async function follow() {
  do {
    state.turns = (await api("chat", { id: state.id })) ?? state.turns;
    state.sending = false;
    draw();
    await new Promise((resolve) => setTimeout(resolve, 50));
  } while (isGenerating());
}

const actions = {
  menu: (value) => (state.menu = value),
  model: (value) => Object.assign(state, { model: value, menu: "" }),
  mode: (value) => Object.assign(state, { thinking: value === "Thinking", menu: "" }),
  toggle: (value) => (state[value] = !state[value]),
  choose() {
    state.menu = "";
    $("input[type=file]").click();
  },
  async again() {
    state.sending = true;
    await api("again", { id: state.id });
    follow();
  },
  async send() {
    const { id, model, thinking, search, files } = state;
    const turn = { id, model, thinking, search, files, prompt: $("textarea").value };
    Object.assign(state, { files: [], sending: true });
    $("textarea").value = "";
    if (!id && skin === qwen) history.pushState(null, "", "/c/new-chat");
    const sent = await api("send", turn);
    if (!sent) return Object.assign(state, { sending: false }) && draw();
    history.replaceState(null, "", skin.path + (state.id = sent));
    follow();
  },
};

async function attach(file) {
  const chip = { name: file.name, type: file.type, busy: true };
  state.files.push(chip);
  draw();
  chip.content = await file.text();
  setTimeout(() => delete chip.busy && draw(), 300);
}

setTimeout(async () => {
  document.body.innerHTML = `<style>[data-do] { cursor: pointer; width: fit-content } #tools { display: flex; gap: 12px }
    #turns { max-height: 280px; overflow: auto } .katex-mathml { position: absolute; clip: rect(1px, 1px, 1px, 1px) }</style>
    <nav>${SETUP.chats.map((id) => `<a href="${skin.path}${id}">Chat ${id}</a> `).join("")}</nav><div role="alert"></div>
    <div id="head"></div><div id="turns"></div><div><div id="files"></div>${skin.input}<div id="tools"></div></div>${SETUP.extra}`;
  document.addEventListener("click", (event) => {
    const control = event.target.closest("[data-do]");
    if (!control || !event.isTrusted) return;
    actions[control.dataset.do](control.dataset.value);
    draw();
  });
  $("textarea").addEventListener("input", draw);
  $("textarea").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    if (!isGenerating()) actions.send();
    draw();
  });
  $("input[type=file]").addEventListener("change", (event) => [...event.target.files].forEach(attach));
  state.model = skin.model;
  state.id = location.pathname.split(skin.path)[1] ?? null;
  draw();
  if (!state.id) return;
  if (SETUP.chats.includes(state.id)) follow();
  else if (skin === qwen) history.replaceState((state.id = null), "", "/");
  else $("#head").innerHTML = "This conversation has been deleted.";
}, 30);
