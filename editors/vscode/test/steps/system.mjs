// A cluster's queues, nodes and jobs.
import assert from "node:assert/strict";
import { activeTab, click, pageOf, rows } from "../editor.mjs";

export default {
  async "sees queues and nodes"() {
    await click(rows("Clusters", "short-1.q"), activeTab("forge"));
    const system = await pageOf("system");
    await system.getByRole("button", { name: /^n2: idle.*2 GPUs/ }).waitFor();
    assert.match(await system.locator(".queues").innerText(), /batch default\s+open[^]*short-1\.q\s+open\s+10m/);
  },
};
