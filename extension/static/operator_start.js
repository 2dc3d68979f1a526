// Extension pages allow no inline script, so the module is started from here.
/* global tabwardenOperator */
tabwardenOperator({ module_or_path: "operator_bg.wasm" }).then(() => tabwardenOperator.run());
