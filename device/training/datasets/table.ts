import { readFileSync } from "node:fs";
import Papa from "papaparse";

/** A data set's index file, which is small and clean. */
export function readTable(path: string): Record<string, string>[] {
  return Papa.parse<Record<string, string>>(readFileSync(path, "utf8"), { header: true, skipEmptyLines: true }).data;
}
