// Run from the repository's root, so that it covers every script in the repository.
import js from "@eslint/js";

export default [
  { ignores: [".tools/", "bridle-output/"] },
  js.configs.recommended,
  // eslint knows none of the browser's globals; tsc does.
  { rules: { "no-undef": "off" } },
  {
    // The files of each folder are joined into one script, so one may use another's top-level names.
    files: ["internal/browser/page/*/*.js", "host/*/page/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
];
