// Finds programs without ever taking one from the workspace.

import { accessSync, constants, lstatSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, relative, sep } from "node:path";
import { workspace } from "vscode";

export const IS_WINDOWS = process.platform === "win32";

const HOMEBREW_FOLDERS = ["/opt/homebrew/bin", "/usr/local/bin"];

/** Those on PATH, in its order, and then those in folders that a desktop's PATH may lack. */
export function findPrograms(name: string): string[] {
  const folders = [
    ...(process.env.PATH ?? "").split(delimiter),
    join(homedir(), ".local", "bin"),
    ...(process.platform === "darwin" ? HOMEBREW_FOLDERS : []),
  ];
  return [...new Set(folders)]
    .map((folder) => (IS_WINDOWS ? folder.replaceAll('"', "") : folder))
    .filter((folder) => isAbsolute(folder))
    .flatMap((folder) => programAt(join(folder, name)) ?? [])
    .filter((program) => !isInWorkspace(program));
}

/** On Windows only an .exe counts, since Node starts no batch file without a shell. */
export function programAt(path: string): string | undefined {
  const program = IS_WINDOWS && !/\.exe$/i.test(path) ? `${path}.exe` : path;
  try {
    accessSync(program, constants.X_OK);
    // A program from the Microsoft Store is a link that can be run, but not followed.
    return (IS_WINDOWS ? lstatSync : statSync)(program).isDirectory() ? undefined : program;
  } catch {
    return undefined;
  }
}

function isInWorkspace(path: string): boolean {
  return (workspace.workspaceFolders ?? []).some(
    // An open home folder is no project, and holds the user's own programs.
    ({ uri }) => contains(uri.fsPath, path) && !contains(uri.fsPath, homedir()),
  );
}

function contains(folder: string, path: string): boolean {
  const ways = [relative(folder, path), relative(resolved(folder), resolved(path))];
  return ways.some((way) => way.split(sep)[0] !== ".." && !isAbsolute(way));
}

/** Also gives the case that the path has on disk. */
function resolved(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
