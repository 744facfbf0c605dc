import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  // Tests run in Node and send functions into the browser.
  { files: ["**/tests/**"], languageOptions: { globals: globals.node } },
];
