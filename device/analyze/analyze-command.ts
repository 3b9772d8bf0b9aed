import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { InsulaError, messageOf } from "../../shared/errors.ts";
import type { Terminal } from "../../shared/terminal.ts";
import { badFile } from "../files/file.ts";
import { ALL_KINDS, describeKinds, kindOf } from "../files/kinds.ts";
import { Models } from "../perception/models.ts";
import { analyzeFile } from "./analyze.ts";
import { describeAnalysis } from "./report.ts";

interface Options {
  json?: boolean;
  cropped?: boolean;
  rate?: number;
}

export async function runAnalyze(paths: string[], { json, cropped, rate }: Options, terminal: Terminal): Promise<void> {
  const models = new Models();
  const files = paths.flatMap((path) => (isFolder(path) ? filesIn(path, terminal) : path));
  for (const [i, file] of files.entries()) {
    const place = `File ${i + 1} of ${files.length}`;
    terminal.progress(place);
    try {
      const onProgress = (doneS: number) => terminal.progress(`${place}: ${Math.floor(doneS / 60)} min read`);
      const analysis = await analyzeFile(file, models, { cropped, rateHz: rate, onProgress });
      await terminal.print(json ? `${JSON.stringify(analysis)}\n` : describeAnalysis(analysis));
    } catch (error) {
      terminal.fail(error instanceof InsulaError ? error : badFile(file, messageOf(error), "Check the file"));
    }
  }
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    // The analysis of this path will say what is wrong with it.
    return false;
  }
}

function filesIn(folder: string, terminal: Terminal): string[] {
  const all = walk(folder, terminal);
  const known = all.filter(kindOf);
  if (known.length === 0)
    terminal.fail(badFile(folder, "it holds nothing to analyse", `Give ${describeKinds(ALL_KINDS)}`));
  else if (known.length < all.length)
    terminal.log(`${folder}: files of other kinds passed over: ${all.length - known.length}`);
  return known;
}

function walk(folder: string, terminal: Terminal): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith("."))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => (entry.isDirectory() ? walk(join(folder, entry.name), terminal) : join(folder, entry.name)));
  } catch (error) {
    terminal.fail(badFile(folder, `it cannot be listed (${messageOf(error)})`, "Check its permissions"));
    return [];
  }
}
