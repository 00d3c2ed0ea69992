// What a job reports under Problems.
import { writeFileSync } from "node:fs";
import { act, click, notice, output, page, rows } from "../editor.mjs";
import { job, lineOf, main, source } from "../project.mjs";

export default {
  async "shows build errors under Problems"() {
    writeFileSync(main, source.replace("own += step", "onw += step"));
    const problem = page.locator(".markers-panel .monaco-list-row", { hasText: /onw.*undeclared/ }).first();
    await act(rows("Launches", "solve"), "Run Launch", notice("its build failed"));
    await output(/onw.*undeclared/).waitFor();
    await notice("its build failed").getByRole("button", { name: "Show Problems" }).click();
    await click(problem, page.locator(".statusbar").getByText(`Ln ${lineOf("own += step")},`));
    await job("solve", "failed (build").waitFor();
  },
};
