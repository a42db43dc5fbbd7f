// Builds codex-mcp-ls.vsix: the bundled extension, the server's wheel and the licences.

import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const REPOSITORY = join("..", "..");

async function bundle() {
  const { metafile } = await build({
    entryPoints: ["src/extension.ts"],
    outfile: "dist/extension.js",
    bundle: true,
    minify: true,
    metafile: true,
    platform: "node",
    target: "node20",
    external: ["vscode"],
  });
  return Object.keys(metafile.inputs);
}

function writeNotices(inputs) {
  const packages = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/[^/]+/) ?? []));
  const notices = [...packages].sort().map((folder) => {
    const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.split("/").at(-1)}\n\n${readFileSync(join(folder, licence), "utf8")}`;
  });
  writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices.join("\n\n"));
}

function buildWheel() {
  const python = process.platform === "win32" ? "python" : "python3";
  const [program, ...args] =
    spawnSync("uv", ["--version"]).status === 0
      ? ["uv", "build", "--wheel", "--out-dir", "dist", REPOSITORY]
      : [python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", REPOSITORY];
  execFileSync(program, args, { stdio: "inherit" });
  rmSync("dist/.gitignore", { force: true });
}

rmSync("dist", { recursive: true, force: true });
writeNotices(await bundle());
buildWheel();
copyFileSync(join(REPOSITORY, "LICENSE"), "LICENSE");
await createVSIX({
  packagePath: "codex-mcp-ls.vsix",
  dependencies: false,
  allowMissingRepository: true,
});
