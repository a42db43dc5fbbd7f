// Reads the settings. All but `ignoreRules` have the machine scope, so no workspace can set them.

import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import { type ConfigurationChangeEvent, workspace } from "vscode";
import type { Options } from "./protocol";

const SECTION = "codexMcp";
const LAUNCH_SETTINGS = ["serverPath", "codexHome", "profile"];

/** What the server can take while it runs. */
export function serverOptions(): Options {
  const settings = workspace.getConfiguration(SECTION);
  return {
    codexPath: withHome(settings.get("codexPath", "")),
    remoteUrl: settings.get("remoteUrl"),
    remoteTokenVariable: settings.get("remoteTokenVariable"),
    registryUrl: settings.get("registryUrl"),
    liveStates: settings.get("liveStates"),
    probeRequiredOnSave: settings.get("probeRequiredOnSave"),
    ignoreRules: settings.get("ignoreRules"),
    restricted: !workspace.isTrusted,
  };
}

/** How long the server may take to start, or to answer a simple request. */
export function patienceSeconds(): number {
  return workspace.getConfiguration(SECTION).get("serverTimeoutSeconds", 30);
}

/** What takes a restart. Throws if a path is relative. */
export function launchSettings() {
  return {
    serverPath: absolutePath("serverPath"),
    codexHome: absolutePath("codexHome"),
    profile: workspace.getConfiguration(SECTION).get("profile", ""),
  };
}

export function needsRestart(change: ConfigurationChangeEvent): boolean {
  return LAUNCH_SETTINGS.some((name) => change.affectsConfiguration(`${SECTION}.${name}`));
}

function absolutePath(name: string): string {
  const path = withHome(workspace.getConfiguration(SECTION).get(name, ""));
  if (path && !isAbsolute(path)) {
    throw new Error(`The setting ${SECTION}.${name} must be an absolute path.`);
  }
  return path;
}

function withHome(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => homedir());
}
