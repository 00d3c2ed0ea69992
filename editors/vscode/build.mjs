// Bundles the extension and its pages into dist, or into the folder that is given.
import process from "node:process";
import { build } from "esbuild";

const common = { bundle: true, minify: true, target: "es2022", outdir: process.argv[2] ?? "dist" };
await build({ ...common, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] });
const pages = ["form", "profile", "stacks", "system", "table"];
await build({ ...common, entryPoints: pages.map((page) => `src/pages/${page}.ts`) });
