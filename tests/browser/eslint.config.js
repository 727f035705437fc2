// Paths are from the checkout's root, where tools/lint runs.

import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...MARKUP_SINKS.map((property) => ({ property, message: "Titles must stay text." }))],
    },
  },
  { files: ["**/*.worklet.js"], languageOptions: { globals: globals.audioWorklet } },
  { files: ["tests/browser/*.js"], languageOptions: { globals: globals.node } },
];
