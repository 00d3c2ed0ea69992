// Runs the tests in test/unit, on the extension's sources and a stand-in for VS Code.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { build } from "esbuild";

const folder = join(import.meta.dirname, "unit");
const outdir = mkdtempSync(join(tmpdir(), "slipway-unit-"));
try {
  const tests = readdirSync(folder).filter((name) => name.endsWith(".test.mjs"));
  const entry = tests.map((name) => `import "./${name}";`).join("\n");
  const outfile = join(outdir, "tests.cjs");
  await build({
    stdin: { contents: entry, resolveDir: folder },
    alias: { vscode: join(folder, "vscode.mjs") },
    bundle: true,
    platform: "node",
    sourcemap: "inline",
    outfile,
    // The stand-in lacks what no test reaches.
    logOverride: { "import-is-undefined": "silent" },
  });
  const flags = ["--enable-source-maps", "--no-warnings", "--test-reporter=spec"];
  process.exitCode = spawnSync(process.execPath, [...flags, outfile], { stdio: "inherit" }).status ?? 1;
} finally {
  rmSync(outdir, { recursive: true });
}
