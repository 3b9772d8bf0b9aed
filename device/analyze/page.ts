import type { Analysis } from "./analysis.ts";
import type { Plots } from "./plots.ts";
import { describeParts } from "./report.ts";

/** It loads nothing and runs nothing, and holds no picture or sound. */
export const PAGE_START = `<!doctype html><html lang="en"><title>Insula analysis</title>
<meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 52rem; margin: 2rem auto; padding: 0 1rem }
section { border-top: 1px solid #c9cfd8; margin-top: 1.5rem }
h2 { font-size: 1.1rem; overflow-wrap: anywhere }
dl { display: grid; grid-template-columns: 4rem 1fr; gap: .4rem }
dt, figcaption { font-weight: 600 }
dd, figure { margin: 0 }
figure { margin-top: 1rem; break-inside: avoid }
text { font-size: 12px; fill: #566070 }
.grid { stroke: #e1e5ea }
.line { fill: none; stroke: currentColor; stroke-width: 2.5; stroke-linecap: round; stroke-linejoin: round }
.key { margin-left: 1rem; font-weight: 400 }
.key::before { content: "— "; font-weight: 900 }
.face, .RMSSD { color: #1560bd }
.voice, .SDNN { color: #b4500a }
.pulse, .problem { color: #a3213f }
meter { width: 12rem; margin: 0 .5rem }
th { font-weight: 400; text-align: left; width: 5.5rem }
</style>
<h1>Insula analysis</h1>
<p>What faces and voices show is not what a person feels, and this is no diagnosis. A break in a line is a time with no usable signal.</p>
`;
export const PAGE_END = "</html>\n";

const escaped = (text: string) => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);

export function sectionOf(file: string, outcome: Analysis | string, plots: Plots): string {
  const body =
    typeof outcome === "string" ? `<p class="problem">${escaped(outcome)}</p>` : findingsOf(outcome) + plots.html();
  return `<section><h2>${escaped(file)}</h2>\n${body}</section>\n`;
}

function findingsOf(analysis: Analysis): string {
  const shares: Record<string, Record<string, number> | null | undefined> = {
    Face: analysis.face?.expression,
    Voice: analysis.voice?.emotion,
  };
  const parts = describeParts(analysis).map(([name, lines]) => {
    const bars = Object.entries(shares[name] ?? {}).map(
      ([emotion, share]) =>
        `<tr><th scope="row">${emotion}<td><meter value="${share}"></meter>${Math.round(100 * share)}%`,
    );
    return `<dt>${name}<dd>${lines.map(escaped).join("<br>")}${bars.length > 0 ? `<table>${bars.join("")}</table>` : ""}`;
  });
  return `<dl>${parts.join("")}</dl>\n`;
}
