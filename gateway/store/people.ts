import type { Tables } from "./schema.ts";
import type { Store } from "./store.ts";

export async function hasPerson(store: Store, id: string): Promise<boolean> {
  return Boolean(await store.selectFrom("people").select("id").where("id", "=", id).executeTakeFirst());
}

/** Adds the person too, if they are new. */
export async function assignDevice(store: Store, assignment: Tables["assignments"]): Promise<void> {
  await store.transaction().execute(async (transaction) => {
    await transaction
      .insertInto("people")
      .values({ id: assignment.personId, addedMs: assignment.startedMs })
      .onConflict((row) => row.doNothing())
      .execute();
    await transaction.insertInto("assignments").values(assignment).execute();
  });
}

/** The person of each assignment that this device has had, by the assignment's id. */
export async function assignmentsOf(store: Store, deviceId: string): Promise<Map<string, string>> {
  const rows = await store
    .selectFrom("assignments")
    .select(["id", "personId"])
    .where("deviceId", "=", deviceId)
    .execute();
  return new Map(rows.map(({ id, personId }) => [id, personId]));
}
