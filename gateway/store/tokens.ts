import { randomUUID } from "node:crypto";
import { SCOPE_NAMES, type Scope } from "../../shared/access.ts";
import type { Token } from "../../shared/views.ts";
import type { Tables } from "./schema.ts";
import { digest, secret } from "./secrets.ts";
import type { Store } from "./store.ts";

type Purpose = Tables["tokens"]["purpose"];

export interface Grant {
  purpose: Purpose;
  account: string;
  lifeMs: number;
  label?: string;
  scopes?: Scope[];
  personId?: string | null;
}

const readScopes = (scopes: string) => scopes.split(" ") as Scope[];

/** Only the token's hash is kept, so a copy of the store lets nobody in. */
export async function issueToken(store: Store, grant: Grant, nowMs: number): Promise<string> {
  const { purpose, account, lifeMs, label = purpose, scopes = SCOPE_NAMES, personId = null } = grant;
  const token = secret(24);
  await store.deleteFrom("tokens").where("expiresMs", "<=", nowMs).execute();
  await store
    .insertInto("tokens")
    .values({
      hash: digest(token),
      id: randomUUID(),
      purpose,
      account,
      label,
      personId,
      scopes: scopes.join(" "),
      expiresMs: nowMs + lifeMs,
    })
    .execute();
  return token;
}

export async function holderOf(store: Store, purpose: Purpose, token: string, nowMs: number) {
  const row = await store
    .selectFrom("tokens")
    .innerJoin("accounts", "name", "account")
    .select(["account", "role", "label", "scopes", "personId"])
    .where("hash", "=", digest(token))
    .where("purpose", "=", purpose)
    .where("expiresMs", ">", nowMs)
    .executeTakeFirst();
  return row && { ...row, scopes: readScopes(row.scopes) };
}

export async function endSession(store: Store, token: string): Promise<void> {
  await store.deleteFrom("tokens").where("hash", "=", digest(token)).execute();
}

/** Everyone's, if no account is given. */
export async function listApiTokens(store: Store, nowMs: number, account?: string): Promise<Token[]> {
  const rows = await store
    .selectFrom("tokens")
    .select(["id", "account", "label", "scopes", "personId", "expiresMs"])
    .where("purpose", "=", "api")
    .where("expiresMs", ">", nowMs)
    .$if(account !== undefined, (query) => query.where("account", "=", account ?? ""))
    .orderBy("label")
    .execute();
  return rows.map((row) => ({ ...row, scopes: readScopes(row.scopes) }));
}

export async function revokeApiToken(store: Store, id: string): Promise<void> {
  await store.deleteFrom("tokens").where("id", "=", id).execute();
}
