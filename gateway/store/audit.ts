import { randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import { MINUTE_MS, systemClock } from "../../shared/time.ts";
import type { AuditEntry } from "../../shared/views.ts";
import { lockingRows } from "./locks.ts";
import { digest } from "./secrets.ts";
import type { Store } from "./store.ts";

/** A page that stays open asks again and again, which is one look. */
const ONE_LOOK_MS = 10 * MINUTE_MS;

/** What is done at the command line is put down to the system's user. */
export function auditCommand(store: Store, action: string, personId: string | null = null): Promise<void> {
  const account = `system user ${process.getuid?.() ?? userInfo().username}`;
  return audit(store, { atMs: systemClock.utcMs(), account, via: "command line", action, personId });
}

/** An action names what was done, and never holds health data. */
export async function audit(store: Store, entry: AuditEntry, kind: "look" | "deed" = "deed"): Promise<void> {
  const id =
    kind === "deed" ? randomUUID() : digest(JSON.stringify({ ...entry, atMs: Math.floor(entry.atMs / ONE_LOOK_MS) }));
  // Someone who was erased while the request ran must not come back by way of the log.
  const personId = store
    .selectFrom("people")
    .select("id")
    .where("id", "=", entry.personId)
    .$call(lockingRows(store, "forKeyShare"));
  await store
    .insertInto("audit")
    .values({ id, ...entry, personId })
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
    .orderBy("id")
    .limit(limit)
    .offset(offset)
    .execute();
}
