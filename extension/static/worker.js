// Chrome only wakes a worker for listeners that were added before its first await, so they are added here.
importScripts("engine.js", "probe.js", "worker_core.js");

const scope = /** @type {any} */ (globalThis);
const ready = Promise.all([
  scope.tabwardenEngine({ module_or_path: "engine_bg.wasm" }),
  scope.tabwardenWorker({ module_or_path: "worker_core_bg.wasm" }),
]).then(() => scope.tabwardenWorker.start(scope.tabwardenEngine.run, scope.tabwardenInjected));

/** @type {Record<string, {addListener(listener: (...args: any[]) => void): void}>} */
const EVENTS = {
  alarm: chrome.alarms.onAlarm,
  startup: chrome.runtime.onStartup,
  port: chrome.runtime.onConnect,
  debugger_event: chrome.debugger.onEvent,
  debugger_detached: chrome.debugger.onDetach,
  committed: chrome.webNavigation.onCommitted,
  tab_opened: chrome.webNavigation.onCreatedNavigationTarget,
  tab_updated: chrome.tabs.onUpdated,
  tab_removed: chrome.tabs.onRemoved,
  tab_replaced: chrome.tabs.onReplaced,
  window_removed: chrome.windows.onRemoved,
};
for (const [name, event] of Object.entries(EVENTS)) {
  event.addListener((...args) => void ready.then(() => scope.tabwardenWorker.heard(name, args)));
}
