import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "tests/pages/", "tests/widgets/"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  {
    files: ["extension/**"],
    languageOptions: { sourceType: "script" },
    // The probe's files share one scope, which only tsc sees whole.
    rules: {
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local", argsIgnorePattern: "^_" }],
    },
  },
  { files: ["extension/probe/**"], rules: { "prefer-const": "off" } },
];
