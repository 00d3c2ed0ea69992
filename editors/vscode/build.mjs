// Bundles the extension and its pages into dist. With --with-service, also builds slipway for this machine into bin.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import process from "node:process";
import { build } from "esbuild";

const common = { bundle: true, minify: true, target: "es2022", outdir: "dist" };
rmSync("dist", { recursive: true, force: true });
await build({ ...common, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] });
await build({ ...common, entryPoints: ["form", "profile", "stacks", "system"].map((page) => `src/pages/${page}.ts`) });

if (process.argv.includes("--with-service")) {
  const [os, arch, suffix] = execFileSync("go", ["env", "GOOS", "GOARCH", "GOEXE"], { encoding: "utf8" }).split(/\r?\n/);
  const env = { ...process.env, CGO_ENABLED: "0" };
  execFileSync("go", ["build", "-trimpath", "-ldflags=-s", "-o", `bin/slipway-${os}-${arch}${suffix}`, "../../cmd/slipway"], { env, stdio: "inherit" });
}
