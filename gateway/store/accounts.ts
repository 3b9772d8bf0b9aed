import { createHash, randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { promisify } from "node:util";
import type { Tables } from "./schema.ts";
import type { Store } from "./store.ts";

type Purpose = Tables["tokens"]["purpose"];

const hashPassword = (password: string, salt: string) => promisify(scrypt)(password, salt, 32) as Promise<Buffer>;
const hashToken = (token: string) => createHash("sha256").update(token).digest("hex");
const secret = (bytes: number) => randomBytes(bytes).toString("base64url");

/** Makes the account if it is new, ends its sessions, and returns its new random password. */
export async function resetPassword(store: Store, name: string): Promise<string> {
  const [password, salt] = [secret(15), secret(16)];
  const hashed = { salt, passwordHash: (await hashPassword(password, salt)).toString("hex") };
  await store
    .insertInto("accounts")
    .values({ name, ...hashed })
    .onConflict((row) => row.column("name").doUpdateSet(hashed))
    .execute();
  await store.deleteFrom("tokens").where("account", "=", name).execute();
  return password;
}

export async function isPassword(store: Store, name: string, password: string): Promise<boolean> {
  const account = await store.selectFrom("accounts").selectAll().where("name", "=", name).executeTakeFirst();
  // Hash for an unknown name too, so that the time taken does not tell which names exist.
  const hash = await hashPassword(password, account?.salt ?? "");
  return account !== undefined && timingSafeEqual(hash, Buffer.from(account.passwordHash, "hex"));
}

export async function hasAccounts(store: Store): Promise<boolean> {
  return Boolean(await store.selectFrom("accounts").select("name").limit(1).executeTakeFirst());
}

/** Only the token's hash is kept, so a copy of the store lets nobody in. */
export async function issueToken(
  store: Store,
  purpose: Purpose,
  account: string,
  nowMs: number,
  lifeMs: number,
): Promise<string> {
  const token = secret(24);
  await store.deleteFrom("tokens").where("expiresMs", "<=", nowMs).execute();
  await store
    .insertInto("tokens")
    .values({ hash: hashToken(token), purpose, account, expiresMs: nowMs + lifeMs })
    .execute();
  return token;
}

export async function accountOfToken(
  store: Store,
  purpose: Purpose,
  token: string,
  nowMs: number,
): Promise<string | undefined> {
  const row = await store
    .selectFrom("tokens")
    .select("account")
    .where("hash", "=", hashToken(token))
    .where("purpose", "=", purpose)
    .where("expiresMs", ">", nowMs)
    .executeTakeFirst();
  return row?.account;
}

export async function revokeToken(store: Store, token: string): Promise<void> {
  await store.deleteFrom("tokens").where("hash", "=", hashToken(token)).execute();
}
