// Answers the worker's calls. The engine runs in the worker until it is injected here, and stays there if the page's CSP forbids WASM.

/** @type {Record<string, (args: any) => unknown>} */
const PRIMITIVES = {
  allTexts, attributeValues, becomesChecked, bounds, capture, choose, claim, details, dropForeignFrames,
  enter, expectKeys, expectPointer, focusOn, frameWindow, greet, greeting, hasLink, hitTest, holds, insertSecret, isHovered,
  listenForGreeting, measure, nextChange, nextFrames, openChooser, options, quiesce, reveal, scrollPane, seal,
  secretBoxes, selectedText, setValue, squarePictures, unveil, veil, verdict, whereabouts, writtenTexts,
  changeCount: () => changeCount,
};

/** @typedef {{initSync(source: {module: Uint8Array}): void, run(probe: Function, request: unknown): Promise<object>}} Engine */
/** @type {(() => Engine | null) | undefined} */
let startEngine;
/** @type {Engine | null | undefined} */
let engine;
let isIdle = false;
/** A document is rehearsed if it has been left alone this long, and has no more elements than this. */
const [IDLE_MS, LARGEST_REHEARSAL] = [25, 30_000];
/** With more elements than this, a capture takes longer to reach the worker than the engine takes to come here. */
const LARGEST_REMOTE = 1000;

/** A failed try is reported to the site as a CSP violation, so there is only one. */
function theEngine() {
  if (engine === undefined) engine = startEngine?.() ?? null;
  return engine;
}

/** Cold code is several times slower, so it runs once while the agent is still thinking. The result is thrown away. */
function rehearse() {
  if (lastCapture || !document.documentElement || !hasAtMost(document.documentElement, LARGEST_REHEARSAL)) return;
  const look = { changed: false, settle: false, urls: false, rich: false, on_screen: false };
  if (!theEngine()?.run(callPrimitive, { outline: look })) void callPrimitive("capture", { max_nodes: 1e6, max_depth: 500, marked: [] });
}

/** @param {string} name @param {unknown} args @returns {Promise<{value?: unknown, fault?: string}>} */
async function callPrimitive(name, args) {
  try {
    return { value: (await PRIMITIVES[name](args)) ?? null };
  } catch (fault) {
    return { fault: fault instanceof Fault ? fault.message : `${name}: ${fault}` };
  }
}

/** @param {{name: string, args: any}} call @returns {Promise<{value?: any, fault?: string}>} */
async function answer({ name, args }) {
  if (name === "engine") return theEngine()?.run(callPrimitive, args) ?? { fault: "no_engine" };
  /** @type {{value?: any}} */
  const reply = await callPrimitive(name, args);
  if (name === "capture" && reply.value) reply.value.words = new Uint8Array(reply.value.words.buffer).toBase64();
  return reply;
}

/** @type {any} */ (globalThis).tabwardenProbe = {
  /** @param {Engine} bindings @param {string} base64 */
  adopt(bindings, base64) {
    startEngine = () => {
      try {
        bindings.initSync({ module: Uint8Array.fromBase64(base64) });
        return bindings;
      } catch {
        return null;
      }
    };
    if (isIdle) rehearse();
  },
  connect() {
    listenForInput();
    const port = chrome.runtime.connect({ name: "probe" });
    let open = true;
    port.onDisconnect.addListener(() => {
      // Chrome logs an error that nobody has read.
      void chrome.runtime.lastError;
      open = false;
      // Wakes a worker that Chrome has stopped, which would otherwise sleep until its alarm.
      if (chrome.runtime?.id) chrome.runtime.connect({ name: "wake" }).disconnect();
    });
    const askForEngine = () => open && port.postMessage({ wants_engine: true });
    const askIfLarge = () => document.documentElement && !hasAtMost(document.documentElement, LARGEST_REMOTE) && askForEngine();
    askIfLarge();
    document.addEventListener("readystatechange", askIfLarge);
    const useIdleTime = () => {
      isIdle = true;
      if (startEngine) rehearse();
      else askForEngine();
    };
    let timer = 0;
    const awaitIdleTime = () => {
      clearTimeout(timer);
      if (window === top && !(startEngine && lastCapture)) timer = setTimeout(useIdleTime, IDLE_MS);
    };
    if (document.readyState === "complete") awaitIdleTime();
    else addEventListener("load", awaitIdleTime);
    port.onMessage.addListener(async (call) => {
      isIdle = false;
      clearTimeout(timer);
      const reply = await answer(call).catch((fault) => ({ fault: `${fault}` }));
      if (open) port.postMessage({ number: call.number, ...reply });
      awaitIdleTime();
    });
  },
};
