// The language server's process. It is ours and not the language client's, which cannot end one
// that hangs while it starts.

import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { join } from "node:path";
import { IS_WINDOWS } from "./executables";
import { launchSettings } from "./settings";

const EXIT_MS = 1500;

export class ServerProcess {
  isEnded = false;
  private child?: ChildProcess;
  private readonly settings = launchSettings();

  constructor(private readonly command: string) {
    process.on("exit", this.kill);
  }

  /** The language client calls this again after a crash. */
  readonly spawn = async (): Promise<ChildProcess> => {
    const { codexHome, profile } = this.settings;
    this.child = spawn(this.command, [...(profile ? [`--profile=${profile}`] : []), "serve"], {
      // Started outside the workspace, so that no relative path can lead into it.
      cwd: homedir(),
      env: { ...process.env, ...(codexHome && { CODEX_HOME: codexHome }) },
      // In a group of its own, a wrapper script ends together with what it runs.
      detached: !IS_WINDOWS,
      windowsHide: true,
    });
    await once(this.child, "spawn");
    return this.child;
  };

  /** Gives a server that `wasTold` to shut down a moment to finish its writes. */
  async end(wasTold: boolean): Promise<void> {
    this.isEnded = true;
    if (wasTold && this.child && this.isAlive) {
      await once(this.child, "exit", { signal: AbortSignal.timeout(EXIT_MS) }).catch(() => {});
    }
    this.kill();
    process.off("exit", this.kill);
  }

  private get isAlive(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  private readonly kill = (): void => {
    if (this.isAlive && this.child?.pid) killWithChildren(this.child.pid);
  };
}

/** Synchronous, since it may run while the extension host exits. */
function killWithChildren(pid: number): void {
  if (IS_WINDOWS) {
    const taskkill = join(process.env.SYSTEMROOT ?? "C:\\Windows", "System32", "taskkill.exe");
    spawnSync(taskkill, ["/T", "/F", "/PID", `${pid}`], { windowsHide: true });
    return;
  }
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // It has ended meanwhile.
  }
}
