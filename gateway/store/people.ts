import { type CarePlan, DEFAULT_CARE_PLAN } from "../../shared/care-plan.ts";
import { type Consent, NOT_ASKED } from "../../shared/consent.ts";
import type { Store } from "./store.ts";

/** Any printable text, but not only dots, which a browser would read as a path. */
export const PERSON_ID = /^(?!\.+$)(?!\s)\P{Cc}{1,64}(?<!\s)$/u;

export async function hasPerson(store: Store, id: string): Promise<boolean> {
  return Boolean(await store.selectFrom("people").select("id").where("id", "=", id).executeTakeFirst());
}

/** Does nothing to a person who is there already. */
export async function addPerson(store: Store, id: string, nowMs: number): Promise<void> {
  await store
    .insertInto("people")
    .values({ id, addedMs: nowMs, carePlan: JSON.stringify(DEFAULT_CARE_PLAN), consent: JSON.stringify(NOT_ASKED) })
    .onConflict((row) => row.doNothing())
    .execute();
}

export async function careOf(store: Store, id: string): Promise<{ plan: CarePlan; consent: Consent }> {
  const row = await store.selectFrom("people").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  return { plan: JSON.parse(row.carePlan), consent: JSON.parse(row.consent) };
}

/** Call in a transaction. A connected device hears of it within a second or so. */
export async function changeConsent(store: Store, id: string, change: (consent: Consent) => Consent): Promise<void> {
  const consent = JSON.stringify(change((await careOf(store, id)).consent));
  await store.updateTable("people").set({ consent }).where("id", "=", id).execute();
}

/** Call in a transaction. A connected device hears of it within a second or so. */
export async function changeCarePlan(store: Store, id: string, plan: Omit<CarePlan, "revision">): Promise<void> {
  const carePlan = JSON.stringify({ ...plan, revision: (await careOf(store, id)).plan.revision + 1 });
  await store.updateTable("people").set({ carePlan }).where("id", "=", id).execute();
}
