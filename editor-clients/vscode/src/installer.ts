// Installs the wheel that the extension carries into an environment of its own.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { ExtensionContext } from "vscode";
import { findPrograms, IS_WINDOWS, programAt } from "./executables";
import { log } from "./log";
import { messageOf } from "./text";

const PYTHON_VERSION = "3.15";
const PYTHONS = [`python${PYTHON_VERSION}`, "python3", "python", "py"];
const VERSION_CHECK = `import sys; sys.exit(sys.version_info < (${PYTHON_VERSION.split(".")}))`;
// Written last, so that a half-made environment is never used. It holds the wheel's digest.
const MARKER = "installed-wheel";

export class Installer {
  private readonly storage: string;
  private readonly wheel: string;

  constructor(context: ExtensionContext) {
    const dist = context.asAbsolutePath("dist");
    this.storage = context.globalStorageUri.fsPath;
    this.wheel = join(dist, readdirSync(dist).find((name) => name.endsWith(".whl")) ?? "");
  }

  /** Tells one build from another, even of the same version. */
  get digest(): string {
    return createHash("sha256").update(readFileSync(this.wheel)).digest("hex");
  }

  get hasInstalledBefore(): boolean {
    return this.environments().length > 0;
  }

  installedServer(): string | undefined {
    return this.environments()
      .filter((environment) => readFileSync(join(environment, MARKER), "utf8") === this.digest)
      .filter((environment) => programAt(program(environment, "python")))
      .map((environment) => program(environment, "codex-mcp-ls"))
      .find(programAt);
  }

  async install(report: (step: string) => void, signal: AbortSignal): Promise<void> {
    await mkdir(this.storage, { recursive: true });
    // A fresh folder each time, as two windows may install at once.
    const environment = await mkdtemp(join(this.storage, "server-"));
    const [uv, python] = [findPrograms("uv")[0], program(environment, "python")];
    const run = (...argv: [string, ...string[]]) => this.run(argv, signal);
    try {
      report("creating an environment…");
      if (uv) await this.createWithUv(uv, environment, signal);
      else await run(await this.findPython(signal), "-I", "-m", "venv", environment);
      report("fetching its dependencies…");
      if (uv) await run(uv, "pip", "install", "--compile-bytecode", "--python", python, this.wheel);
      else await run(python, "-I", "-m", "pip", "install", "--no-input", this.wheel);
      await writeFile(join(environment, MARKER), this.digest);
    } catch (error) {
      await remove(environment);
      throw error;
    }
    // The one before stays, since another window may still be running it.
    await Promise.all(this.environments().slice(2).map(remove));
  }

  /** The finished ones, newest first. */
  private environments(): string[] {
    const madeAt = (environment: string) => statSync(join(environment, MARKER)).mtimeMs;
    return (existsSync(this.storage) ? readdirSync(this.storage) : [])
      .map((name) => join(this.storage, name))
      .filter((environment) => existsSync(join(environment, MARKER)))
      .sort((a, b) => madeAt(b) - madeAt(a));
  }

  /** uv downloads the interpreter if none is installed. */
  private async createWithUv(uv: string, environment: string, signal: AbortSignal): Promise<void> {
    try {
      await this.run([uv, "venv", "--no-project", "--python", PYTHON_VERSION, environment], signal);
    } catch (error) {
      throw new Error(
        `uv could not create a Python ${PYTHON_VERSION} environment. Install Python ${PYTHON_VERSION}, ` +
          `or update uv and run \`uv python install ${PYTHON_VERSION}\`. ${messageOf(error)}`,
      );
    }
  }

  private async findPython(signal: AbortSignal): Promise<string> {
    for (const python of PYTHONS.flatMap(findPrograms)) {
      try {
        await this.run([python, "-I", "-c", VERSION_CHECK], signal);
        return python;
      } catch {
        signal.throwIfAborted();
      }
    }
    throw new Error(
      `The server needs Python ${PYTHON_VERSION}, which is not on PATH. ` +
        `Install uv, which downloads it, or install Python ${PYTHON_VERSION}.`,
    );
  }

  private run([command, ...args]: [string, ...string[]], signal: AbortSignal): Promise<void> {
    log.info([command, ...args].join(" "));
    // Run outside the workspace, whose files could choose an interpreter or an index.
    const child = spawn(command, args, { cwd: this.storage, signal, windowsHide: true });
    child.stdin.end();
    const lines: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        log.info(line);
        if (line.trim()) lines.push(line.trim());
      });
    }
    return new Promise((resolve, reject) => {
      child.on("error", reject);
      child.on("close", (code) =>
        code === 0 ? resolve() : reject(new Error(extractError(lines) || `${command} failed.`)),
      );
    });
  }
}

/** uv follows its `error:` line with causes and hints. Other programs end with the error. */
function extractError(lines: string[]): string {
  return lines.slice(lines.findLastIndex((line) => /^error:/i.test(line))).join(" ");
}

function program(environment: string, name: string): string {
  return IS_WINDOWS ? join(environment, "Scripts", `${name}.exe`) : join(environment, "bin", name);
}

async function remove(environment: string): Promise<void> {
  await rm(environment, { recursive: true, force: true, maxRetries: 3 }).catch(log.warn);
}
