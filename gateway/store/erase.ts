import { randomUUID } from "node:crypto";
import type { Kysely } from "kysely";
import { InsulaError, messageOf } from "../../shared/errors.ts";
import type { AuditEntry } from "../../shared/views.ts";
import { audit } from "./audit.ts";
import { lockPeople } from "./locks.ts";
import { scrub } from "./scrub.ts";
import type { Store } from "./store.ts";

/**
 * Removes all that is known of a person. Their devices lose their enrolment, and so can never deliver again.
 * The audit log keeps who looked and when, under a stand-in name.
 */
export async function erasePerson(
  store: Store,
  personId: string,
  by: Pick<AuditEntry, "atMs" | "account" | "via">,
): Promise<void> {
  const standIn = `erased-${randomUUID().slice(0, 8)}`;
  // Found by their columns, so that a new table cannot be forgotten.
  const tables = (await store.introspection.getTables()).filter(
    ({ name }) => name !== "assignments" && name !== "audit",
  );
  await store.transaction().execute(async (transaction) => {
    await lockPeople(transaction, [personId]);
    await audit(transaction, { ...by, action: "Erased the person", personId });
    const theirs = transaction.selectFrom("assignments").where("personId", "=", personId);
    const assignments = await theirs.selectAll().execute();
    const keys = {
      personId: [personId],
      deviceId: assignments.map(({ deviceId }) => deviceId),
      assignmentId: assignments.map(({ id }) => id),
    };
    const anyTable = transaction as unknown as Kysely<Record<string, Record<string, string>>>;
    for (const [column, values] of Object.entries(keys)) {
      for (const { name, columns } of tables) {
        if (values.length > 0 && columns.some((each) => each.name === column))
          await anyTable.deleteFrom(name).where(column, "in", values).execute();
      }
    }
    await transaction.deleteFrom("assignments").where("personId", "=", personId).execute();
    await transaction.deleteFrom("people").where("id", "=", personId).execute();
    await transaction.updateTable("audit").set({ personId: standIn }).where("personId", "=", personId).execute();
  });
  await scrub(store).catch((error) => {
    throw new InsulaError(
      "store-conflict",
      `The person is erased, but the store's files may still hold traces of them (${messageOf(error)})`,
      "Mend that, then add any person and erase them, which cleans the files again",
    );
  });
}
