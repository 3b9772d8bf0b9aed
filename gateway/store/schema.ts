import type { Generated } from "kysely";
import type { Envelope } from "../../shared/messages.ts";
import type { Summary } from "../../shared/summary.ts";

/** SQLite has no booleans. */
type Flag = number;

export type Population = "real" | "simulated";

export interface Tables {
  facts: { name: "population"; value: Population };
  people: { id: string; addedMs: number };
  /** Which person a device measures. A person's active device is the one in their newest assignment. */
  assignments: { id: string; deviceId: string; personId: string; startedMs: number };
  /** The envelope of every record, whatever its kind. Each kind keeps its body in a table of its own. */
  records: Omit<Envelope, "body" | "clockTrusted"> & { id: Generated<number>; clockTrusted: Flag; receivedMs: number };
  summaries: Omit<Summary, "calibrated"> & { recordId: number; personId: string; startMs: number; calibrated: Flag };
  /** Records that this version cannot read, kept whole. */
  setAside: {
    deviceId: string;
    storeId: string;
    sequence: number;
    bootId: string;
    problem: string;
    json: string;
    receivedMs: number;
  };
  accounts: { name: string; salt: string; passwordHash: string };
  tokens: { hash: string; purpose: "link" | "session"; account: string; expiresMs: number };
}
