import js from "@eslint/js";

export default [
  { ignores: ["**/third_party/", "testdata/", "**/testdata/", "dist/"] },
  {
    files: ["internal/report/render/page/script/*.js"],
    // The files are joined into one script. tsc checks the names that they share.
    languageOptions: { sourceType: "script" },
    rules: {
      ...js.configs.recommended.rules,
      "no-undef": "off",
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["html", "innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Names must stay text." })),
      ],
    },
  },
];
