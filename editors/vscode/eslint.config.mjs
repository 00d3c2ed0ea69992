import js from "@eslint/js";
import ts from "typescript-eslint";

export default ts.config(
  { ignores: ["dist", "src/protocol.ts"] },
  js.configs.recommended,
  {
    files: ["src/**/*.ts"],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      // VS Code's own classes, such as TreeItem, are meant to be matched by their shape.
      "@typescript-eslint/no-unsafe-class-instance-assignment": "off",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "MarkdownString"].map((property) => ({
          property,
          message: "Text from a cluster must stay text.",
        })),
      ],
    },
  },
  {
    // Notifications and prompts turn [text](command:...) into a link.
    files: ["src/*.ts"],
    ignores: ["src/tell.ts"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "Identifier[name=/^(show(Error|Warning|Information)Message|showInputBox|showQuickPick|withProgress)$/]",
          message: "Go through tell.ts.",
        },
      ],
    },
  },
  {
    rules: {
      eqeqeq: "error",
      curly: ["error", "multi-line"],
      "max-len": ["error", { code: 120 }],
      "no-nested-ternary": "error",
    },
  },
);
