import { SECOND_MS } from "../../shared/time.ts";
import { addPerson } from "./people.ts";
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
  await transaction.insertInto("assignments").values(assignment).execute();
}

/**
 * A device takes over at its first contact, not when it is enrolled, since a bundle may spend days in the post.
 * The person's earlier devices then stop sensing, but may still deliver what they hold.
 */
export async function replaceEarlierDevices(transaction: Store, deviceId: string, nowMs: number): Promise<void> {
  const newcomer = await assignmentOf(transaction, deviceId);
  if (!newcomer || newcomer.replacedMs !== null) return;
  await transaction
    .updateTable("assignments")
    .set({ replacedMs: nowMs })
    .where("personId", "=", newcomer.personId)
    .where("deviceId", "!=", deviceId)
    .where("startedMs", "<=", newcomer.startedMs)
    .where("replacedMs", "is", null)
    .execute();
}

export async function noteRenewal(store: Store, deviceId: string, certifiedUntilMs: number): Promise<void> {
  await store.updateTable("assignments").set({ certifiedUntilMs }).where("deviceId", "=", deviceId).execute();
}

export async function undoRevocation(store: Store, deviceId: string): Promise<void> {
  await store.updateTable("assignments").set({ revokedMs: null }).where("deviceId", "=", deviceId).execute();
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

/** By person, and oldest first. */
export async function listDevices(store: Store, nowMs: number, personId?: string): Promise<DeviceListing[]> {
  const rows = await store
    .selectFrom("assignments")
    .selectAll()
    .$if(personId !== undefined, (query) => query.where("personId", "=", personId ?? ""))
    .orderBy("personId")
    .orderBy("startedMs")
    .execute();
  return rows.map((row) => ({
    ...row,
    state: row.revokedMs !== null ? "revoked" : row.replacedMs !== null ? "replaced" : "active",
    connected: (row.connectedUntilMs ?? 0) > nowMs,
  }));
}

/** A running gateway cuts the device's connection within a second or so. */
export async function revokeDevice(store: Store, deviceId: string, nowMs: number): Promise<void> {
  await store
    .updateTable("assignments")
    .set({ revokedMs: nowMs, connectedUntilMs: null })
    .where("deviceId", "=", deviceId)
    .where("revokedMs", "is", null)
    .execute();
}

/** "Connected" is a lease that runs out, so that a gateway which is killed leaves no device looking connected. */
export async function noteContact(store: Store, deviceIds: string[], nowMs: number, connected: boolean): Promise<void> {
  if (deviceIds.length === 0) return;
  await store
    .updateTable("assignments")
    .set({ lastContactMs: nowMs, connectedUntilMs: connected ? nowMs + 2 * CONTACT_EVERY_MS : null })
    .where("deviceId", "in", deviceIds)
    .where("revokedMs", "is", null)
    .execute();
}
