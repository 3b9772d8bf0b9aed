import type { Generated } from "kysely";
import type { Envelope } from "../../shared/messages.ts";
import type { Summary } from "../../shared/summary.ts";

/** SQLite has no booleans. */
type Flag = number;

export type Population = "real" | "simulated";

export interface Tables {
  facts: { name: "population"; value: Population };
  /** The care plan and the consent are JSON. */
  people: { id: string; addedMs: number; carePlan: string; consent: string };
  /** One enrolment of a device for a person. Each enrolment gives the device a new id. */
  assignments: {
    id: string;
    deviceId: string;
    personId: string;
    startedMs: number;
    certifiedUntilMs: number;
    replacedMs: number | null;
    revokedMs: number | null;
    lastContactMs: number | null;
    connectedUntilMs: number | null;
  };
  enrolmentCodes: { personId: string; code: string; expiresMs: number };
  /** The envelope of every record, whatever its kind. */
  records: Omit<Envelope, "body" | "clockTrusted"> & { id: Generated<number>; clockTrusted: Flag; receivedMs: number };
  summaries: Omit<Summary, "calibrated"> & { recordId: number; personId: string; startMs: number; calibrated: Flag };
  /** The bodies of every other kind. */
  events: { recordId: number; personId: string; kind: string; utcMs: number; json: string };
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
