import { randomUUID } from "node:crypto";
import { MINUTE_MS } from "../../shared/time.ts";
import type { AuditEntry } from "../../shared/views.ts";
import { digest } from "./secrets.ts";
import type { Store } from "./store.ts";

/** A page that stays open asks again and again, which is one look. */
const ONE_LOOK_MS = 10 * MINUTE_MS;

/** An action names what was done, and never holds health data. */
export async function audit(store: Store, entry: AuditEntry, kind: "look" | "deed" = "deed"): Promise<void> {
  const id =
    kind === "deed" ? randomUUID() : digest(JSON.stringify({ ...entry, atMs: Math.floor(entry.atMs / ONE_LOOK_MS) }));
  await store
    .insertInto("audit")
    // Someone who was erased while the request ran must not come back by way of the log.
    .values({ id, ...entry, personId: store.selectFrom("people").select("id").where("id", "=", entry.personId) })
    .onConflict((row) => row.doNothing())
    .execute();
}

export interface AuditFilter {
  person?: string;
  account?: string;
  offset: number;
  limit: number;
}

/** Newest first. */
export function readAudit(store: Store, { person, account, offset, limit }: AuditFilter): Promise<AuditEntry[]> {
  return store
    .selectFrom("audit")
    .select(["atMs", "account", "via", "action", "personId"])
    .$if(Boolean(person), (query) => query.where("personId", "=", person ?? ""))
    .$if(Boolean(account), (query) => query.where("account", "=", account ?? ""))
    .orderBy("atMs", "desc")
    .limit(limit)
    .offset(offset)
    .execute();
}
