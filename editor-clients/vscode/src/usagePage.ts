// A usage report as a page of HTML, in the colours of the theme.

import { randomUUID } from "node:crypto";
import type { Action, Usage, UsageParams, UsageReport } from "./protocol";

/** What a link leads to: another report, or one of the server's offers. */
export type Target = { show: UsageParams } | { action: Action };
type Linker = (target: Target) => string;

const PERIODS = [
  { label: "All time", days: undefined },
  { label: "30 days", days: 30 },
  { label: "7 days", days: 7 },
];

const STYLE = `
body { padding: 0 20px 20px; line-height: 1.4; overflow-wrap: anywhere; }
h1 { font-size: 1.5em; font-weight: 500; margin-bottom: 0.4em; }
nav { display: flex; flex-wrap: wrap; gap: 4px 24px; }
nav span { display: flex; gap: 12px; }
a { text-decoration: none; }
.scroll { overflow-x: auto; margin: 16px 0; }
table { border-collapse: collapse; width: 100%; max-width: 1100px; }
th, td { padding: 5px 12px 5px 0; text-align: right; white-space: nowrap; }
td { font-variant-numeric: tabular-nums; }
tbody { border-top: 1px solid var(--vscode-panel-border); }
thead th, .faint, .note td { color: var(--vscode-descriptionForeground); font-weight: normal; }
th:first-child { text-align: left; max-width: 16em; overflow: hidden; text-overflow: ellipsis; }
.bar { width: 40%; min-width: 60px; }
svg { display: block; width: 100%; height: 12px; }
.calls { fill: var(--vscode-charts-blue); }
.failures { fill: var(--vscode-charts-red); }
.note td { text-align: left; white-space: normal; padding-top: 0; }
.note a { margin-left: 12px; }
.unused { color: var(--vscode-list-warningForeground); }
a.offer, a.offer:hover { display: inline-block; margin: 0 8px 8px 0; padding: 4px 12px;
  border: 1px solid var(--vscode-button-border, transparent); border-radius: 2px;
  color: var(--vscode-button-foreground); background: var(--vscode-button-background); }
`;

export function usagePage(report: UsageReport, params: UsageParams, link: Linker): string {
  const nonce = randomUUID();
  const server = params.name ? report.data[0] : undefined;
  const open = ({ name }: Usage) => link({ show: { ...params, name } });
  const lines = [...report.data, ...(server?.tools ?? [])];
  const onLines = new Set(lines.flatMap(({ actions }) => actions.map(({ title }) => title)));
  const offers = [...report.actions, ...(server?.toolActions ?? [])]
    .filter(({ title }) => !onLines.has(title))
    .map((action) => anchor(action.title, link({ action }), "offer"));
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'">
<style nonce="${nonce}">${STYLE}</style>
</head>
<body>
<h1>${escaped(server ? `Usage of ${server.title}` : "Usage of MCP servers")}</h1>
${choices(params, link)}
${ranking("Server", report.headings, report.data, link, server ? undefined : open)}
${server ? ranking("Tool", report.toolHeadings, server.tools, link) : ""}
<p>${offers.join("")}</p>
${[report.message, ...report.notes].map((text) => `<p class="faint">${escaped(text)}</p>`).join("")}
</body>
</html>`;
}

function choices(params: UsageParams, link: Linker): string {
  const choice = (label: string, isChosen: boolean, change: UsageParams) =>
    isChosen ? `<b>${label}</b>` : anchor(label, link({ show: { ...params, ...change } }));
  const groups = [
    params.name ? [choice("All servers", false, { name: undefined })] : [],
    PERIODS.map(({ label, days }) => choice(label, days === params.days, { days })),
    [
      choice("Everywhere", !params.here, { here: false }),
      choice("This project", Boolean(params.here), { here: true }),
    ],
  ];
  const spans = groups.filter(({ length }) => length).map((g) => `<span>${g.join("")}</span>`);
  return `<nav>${spans.join("")}</nav>`;
}

/** Columns in which no line has anything are left out. */
function ranking(
  first: string,
  headings: string[],
  lines: Usage[],
  link: Linker,
  open?: (line: Usage) => string,
): string {
  if (lines.length === 0) return "";
  const isFilled = headings.map((_, column) => lines.some(({ cells }) => cells[column]));
  const cellsOf = (tag: string, texts: string[]) =>
    texts.map((text, i) => (isFilled[i] ? `<${tag}>${escaped(text)}</${tag}>` : "")).join("");
  const bodies = lines.map((line) => {
    const name = open ? anchor(line.title, open(line)) : escaped(line.title);
    const cells = `<td class="bar">${bar(line)}</td>${cellsOf("td", line.cells)}`;
    const note = noteOf(line, headings.length + 2, link);
    return `<tbody><tr><th scope="row">${name}</th>${cells}</tr>${note}</tbody>`;
  });
  const head = `<thead><tr><th>${first}</th><th></th>${cellsOf("th", headings)}</tr></thead>`;
  return `<div class="scroll"><table>${head}${bodies.join("")}</table></div>`;
}

function noteOf({ note, use, actions }: Usage, columns: number, link: Linker): string {
  if (!note && actions.length === 0) return "";
  const text = `<span class="${escaped(use)}">${escaped(note)}</span>`;
  const offers = actions.map((action) => anchor(action.title, link({ action })));
  return `<tr class="note"><td colspan="${columns}">${text}${offers.join("")}</td></tr>`;
}

/** The content policy allows no style attribute, so a bar is a drawing. */
function bar({ share, failedShare }: Usage): string {
  const part = (kind: string, start: number, length: number) =>
    `<rect class="${kind}" x="${start * 100}%" width="${length * 100}%" height="100%"/>`;
  const passed = Math.max(share - failedShare, 0);
  return `<svg aria-hidden="true">${part("calls", 0, passed)}${part("failures", passed, failedShare)}</svg>`;
}

function anchor(text: string, address: string, kind = ""): string {
  return `<a class="${kind}" href="${escaped(address)}">${escaped(text)}</a>`;
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
