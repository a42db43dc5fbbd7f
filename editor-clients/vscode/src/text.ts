// Text from a config or an MCP server must stay text.

/**
 * VS Code draws `$(name)` as an icon and `[a](command:b)` as a link, in places that have no common
 * escape. A zero-width space breaks both and looks the same.
 */
export function inert(text: string): string {
  return text.replace(/([$\]])\(/g, "$1\u200b(");
}

export function joined(parts: (string | null | undefined)[], separator = " · "): string {
  return inert(parts.filter(Boolean).join(separator));
}

export function messageOf(error: unknown): string {
  return inert(error instanceof Error ? error.message : String(error));
}
