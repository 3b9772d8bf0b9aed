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

/** Adds the person if they are new. Their earlier device stops sensing, but may still deliver what it holds. */
export async function assignDevice(transaction: Store, assignment: NewAssignment): Promise<void> {
  await addPerson(transaction, assignment.personId, assignment.startedMs);
  await transaction
    .updateTable("assignments")
    .set({ replacedMs: assignment.startedMs })
    .where("personId", "=", assignment.personId)
    .where("replacedMs", "is", null)
    .execute();
  await transaction.insertInto("assignments").values(assignment).execute();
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
