import type { UpdateQueryBuilder, UpdateResult } from "kysely";
import { SECOND_MS } from "../../shared/time.ts";
import { withPerson } from "./locks.ts";
import { addPerson, lockedDevices, markDue, noteChange } from "./people.ts";
import type { Tables } from "./schema.ts";
import type { Store } from "./store.ts";

/** How often the gateway notes that a device is still connected. */
export const CONTACT_EVERY_MS = 30 * SECOND_MS;

export type NewAssignment = Pick<
  Tables["assignments"],
  "id" | "deviceId" | "personId" | "startedMs" | "certifiedUntilMs"
>;

export type DeviceListing = Tables["assignments"] & { state: "active" | "replaced" | "revoked"; connected: boolean };

/** Adds the person if they are new. */
export async function assignDevice(transaction: Store, assignment: NewAssignment): Promise<void> {
  await addPerson(transaction, assignment.personId, assignment.startedMs);
  await markDue(transaction, assignment.personId);
  await transaction.insertInto("assignments").values(assignment).execute();
}

/**
 * A device takes over at its first contact, not when it is enrolled, since a bundle may spend days in the post.
 * The person's earlier devices then stop sensing, but may still deliver what they hold.
 */
export async function replaceEarlierDevices(store: Store, deviceId: string, nowMs: number): Promise<void> {
  const earlier = (within: Store) =>
    within
      .selectFrom("assignments as newcomer")
      .innerJoin("assignments as earlier", "earlier.personId", "newcomer.personId")
      .where("newcomer.deviceId", "=", deviceId)
      .where("newcomer.revokedMs", "is", null)
      .where("newcomer.replacedMs", "is", null)
      .where("earlier.deviceId", "!=", deviceId)
      .whereRef("earlier.startedMs", "<=", "newcomer.startedMs")
      .where("earlier.replacedMs", "is", null);
  const found = await earlier(store).select("earlier.personId").executeTakeFirst();
  if (!found) return;
  await withPerson(store, found.personId, async (transaction) => {
    await noteChange(transaction, found.personId);
    await transaction
      .updateTable("assignments")
      .set({ replacedMs: nowMs })
      .where("id", "in", earlier(transaction).select("earlier.id"))
      .execute();
  });
}

export async function noteRenewal(store: Store, deviceId: string, certifiedUntilMs: number): Promise<void> {
  await store.updateTable("assignments").set({ certifiedUntilMs }).where("deviceId", "=", deviceId).execute();
}

export function undoRevocation(store: Store, deviceId: string): Promise<void> {
  return changeDevice(store, deviceId, (device) => device.set({ revokedMs: null }));
}

/** Undefined for a device that was never enrolled or is revoked. */
export function assignmentOf(store: Store, deviceId: string): Promise<Tables["assignments"] | undefined> {
  return store
    .selectFrom("assignments")
    .selectAll()
    .where("deviceId", "=", deviceId)
    .where("revokedMs", "is", null)
    .executeTakeFirst();
}

export async function deviceIdsOf(store: Store, which: "revoked" | "not revoked"): Promise<string[]> {
  const rows = await store
    .selectFrom("assignments")
    .select("deviceId")
    .where("revokedMs", which === "revoked" ? "is not" : "is", null)
    .orderBy("deviceId")
    .execute();
  return rows.map(({ deviceId }) => deviceId);
}

/** By person, and oldest first. */
export async function listDevices(store: Store, nowMs: number, personId?: string): Promise<DeviceListing[]> {
  const rows = await store
    .selectFrom("assignments")
    .selectAll()
    .$if(personId !== undefined, (query) => query.where("personId", "=", personId ?? ""))
    .orderBy("personId")
    .orderBy("startedMs")
    .orderBy("id")
    .execute();
  return rows.map((row) => ({
    ...row,
    state: row.revokedMs !== null ? "revoked" : row.replacedMs !== null ? "replaced" : "active",
    connected: (row.connectedUntilMs ?? 0) > nowMs,
  }));
}

/** A running gateway cuts the device's connection within a second or so. */
export function revokeDevice(store: Store, deviceId: string, nowMs: number): Promise<void> {
  return changeDevice(store, deviceId, (device) =>
    device.set({ revokedMs: nowMs, connectedUntilMs: null }).where("revokedMs", "is", null),
  );
}

type Update = UpdateQueryBuilder<Tables, "assignments", "assignments", UpdateResult>;

async function changeDevice(store: Store, deviceId: string, change: (device: Update) => Update): Promise<void> {
  const owner = await store
    .selectFrom("assignments")
    .select("personId")
    .where("deviceId", "=", deviceId)
    .executeTakeFirst();
  if (!owner) return;
  await withPerson(store, owner.personId, async (transaction) => {
    await noteChange(transaction, owner.personId);
    await change(transaction.updateTable("assignments").where("deviceId", "=", deviceId)).execute();
  });
}

/** "Connected" is a lease that runs out, so that a gateway which is killed leaves no device looking connected. */
export async function noteContact(store: Store, deviceIds: string[], nowMs: number, connected: boolean): Promise<void> {
  if (deviceIds.length === 0) return;
  await store
    .updateTable("assignments")
    .set({ lastContactMs: nowMs, connectedUntilMs: connected ? nowMs + 2 * CONTACT_EVERY_MS : null })
    .where("deviceId", "in", lockedDevices(store).where("deviceId", "in", deviceIds))
    .where("revokedMs", "is", null)
    .execute();
}
