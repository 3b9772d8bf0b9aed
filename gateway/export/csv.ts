import Papa from "papaparse";
import { type Summary, summarySchema } from "../../shared/summary.ts";
import type { Store } from "../store/store.ts";

const PAGE_ROWS = 2000;
const SUMMARY_FIELDS = Object.keys(summarySchema.shape) as (keyof Summary)[];
const FIELDS = ["person", "start", ...SUMMARY_FIELDS, "zone", "clockTrusted", "source", "modelVersion"] as const;

const snakeCase = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
// A spreadsheet would run a name such as "=1+1".
const toCsv = (rows: unknown[][]) => `${Papa.unparse(rows, { escapeFormulae: true, newline: "\n" })}\n`;

/** One row a summary, by person and then time, in constant memory. */
export async function* exportCsv(store: Store, personId?: string): AsyncGenerator<string> {
  yield toCsv([FIELDS.map(snakeCase)]);
  const rows = store
    .selectFrom("summaries")
    .innerJoin("records", "records.id", "recordId")
    .select(["personId as person", "startMs", ...SUMMARY_FIELDS, "zone", "clockTrusted", "source", "modelVersion"])
    .$if(personId !== undefined, (query) => query.where("personId", "=", personId ?? ""))
    .orderBy("personId")
    .orderBy("startMs")
    .orderBy("recordId")
    .stream();
  let page: unknown[][] = [];
  for await (const row of rows) {
    const spelled = {
      start: new Date(row.startMs).toISOString(),
      calibrated: Boolean(row.calibrated),
      clockTrusted: Boolean(row.clockTrusted),
    };
    const values = Object.assign(row, spelled);
    if (page.push(FIELDS.map((field) => values[field])) < PAGE_ROWS) continue;
    yield toCsv(page);
    page = [];
  }
  if (page.length > 0) yield toCsv(page);
}
