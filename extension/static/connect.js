// Injected last, and again whenever the worker has lost this document's port.
/** @type {any} */ (globalThis).tabwardenProbe.connect();
