import { randomUUID } from "node:crypto";
import { type Envelope, MAX_BATCH_RECORDS, type Range } from "../../shared/messages.ts";
import { type Body, RECORD_KINDS, type RecordKind } from "../../shared/records.ts";
import { type Clock, DAY_MS } from "../../shared/time.ts";
import type { DeviceStore } from "./store.ts";

const KEEP_RECEIPTED_MS = 7 * DAY_MS;

export type Stamp = Omit<Envelope, "kind" | "version" | "storeId" | "sequence" | "body">;

/** A record is here before it is sent, and stays until some days after its receipt. */
export class Outbox {
  /** Made with the store, so that a re-imaged card's sequence numbers cannot collide with the old ones. */
  readonly storeId: string;
  readonly #store: DeviceStore;
  readonly #clock: Clock;
  readonly #statements;

  constructor(store: DeviceStore, clock: Clock) {
    const { database } = store;
    this.#store = store;
    this.#clock = clock;
    this.storeId = store.atomically(() => store.load<string>("storeId") ?? store.save("storeId", randomUUID()));
    this.#statements = {
      add: database.prepare("INSERT INTO outbox (urgent, record) VALUES (?, ?)"),
      next: database
        .prepare<[number], string>(
          "SELECT json_set(record, '$.sequence', sequence) FROM outbox WHERE receipted_ms IS NULL ORDER BY urgent DESC, sequence LIMIT ?",
        )
        .pluck(),
      waiting: database.prepare<[], number>("SELECT count(*) FROM outbox WHERE receipted_ms IS NULL").pluck(),
      nthWaiting: database.prepare("SELECT 1 FROM outbox WHERE receipted_ms IS NULL LIMIT 1 OFFSET ?"),
      mark: database.prepare(
        "UPDATE outbox SET receipted_ms = ? WHERE sequence BETWEEN ? AND ? AND receipted_ms IS NULL",
      ),
      prune: database.prepare("DELETE FROM outbox WHERE receipted_ms < ?"),
    };
  }

  add<Kind extends RecordKind>(kind: Kind, stamp: Stamp, body: Body<Kind>): void {
    const { version, urgent } = RECORD_KINDS[kind];
    this.#statements.add.run(Number(urgent), JSON.stringify({ kind, version, storeId: this.storeId, ...stamp, body }));
  }

  /** As JSON, urgent records first; undefined when every record has its receipt. */
  nextBatch(): string | undefined {
    const records = this.#statements.next.all(MAX_BATCH_RECORDS);
    return records.length > 0 ? `[${records.join(",")}]` : undefined;
  }

  waiting(): number {
    return this.#statements.waiting.get() ?? 0;
  }

  /** Quick however long the backlog is. */
  hasWaiting(moreThan: number): boolean {
    return this.#statements.nthWaiting.get(moreThan) !== undefined;
  }

  /** Returns how many records this was the first receipt for. */
  markReceipted(ranges: Range[]): number {
    const nowMs = this.#clock.utcMs();
    return this.#store.atomically(() => {
      this.#statements.prune.run(nowMs - KEEP_RECEIPTED_MS);
      return ranges.reduce((marked, range) => marked + this.#statements.mark.run(nowMs, ...range).changes, 0);
    });
  }
}
