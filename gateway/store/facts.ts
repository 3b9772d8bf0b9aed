import type { Tables } from "./schema.ts";
import type { Store } from "./store.ts";

type Name = Tables["facts"]["name"];

export async function factOf(store: Store, name: Name): Promise<string | undefined> {
  return (await store.selectFrom("facts").select("value").where("name", "=", name).executeTakeFirst())?.value;
}

export async function setFact(store: Store, name: Name, value: string): Promise<void> {
  await store
    .insertInto("facts")
    .values({ name, value })
    .onConflict((row) => row.column("name").doUpdateSet({ value }))
    .execute();
}

/** The first to offer a value decides it. Returns what was decided. */
export async function settleFact(store: Store, name: Name, value: string): Promise<string | undefined> {
  await store
    .insertInto("facts")
    .values({ name, value })
    .onConflict((row) => row.doNothing())
    .execute();
  return factOf(store, name);
}
