// The globals that the bundler's scripts declare.

/** Starts a WASM module; its exports then hang on the function itself. */
type Bindings = ((source: { module_or_path: string }) => Promise<unknown>) & Record<string, (...args: any[]) => any>;

declare var tabwardenEngine: Bindings;
declare var tabwardenWorker: Bindings;
declare var tabwardenOperator: Bindings;
