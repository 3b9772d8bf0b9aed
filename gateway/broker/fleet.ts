import { messageOf } from "../../shared/errors.ts";
import { parseJson } from "../../shared/messages.ts";
import { helloSchema, type StandingMessage } from "../../shared/standing.ts";
import type { Log } from "../../shared/terminal.ts";
import { type Clock, SECOND_MS } from "../../shared/time.ts";
import { topics } from "../../shared/topics.ts";
import { missingOf } from "../ingest/missing.ts";
import { deferIfLost } from "../recovery/lost.ts";
import { CONTACT_EVERY_MS, noteContact, replaceEarlierDevices } from "../store/devices.ts";
import { eventsOf } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import type { Broker } from "./broker.ts";

const LOOK_EVERY_MS = SECOND_MS / 2;

type Row = Awaited<ReturnType<typeof standingRows>>[number];

/**
 * Keeps connected devices in step with the store: their care plan, consent, replacement and revocation.
 * It looks rather than being told, since other processes change the store too.
 */
export class Fleet {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #broker: Pick<Broker, "send" | "cut">;
  readonly #log: Log;
  /** What each connected device was last told; null before its hello. */
  readonly #told = new Map<string, string | null>();
  readonly #gone = new Set<string>();
  readonly #timer = setInterval(() => this.#inTurn(() => this.#look()), LOOK_EVERY_MS);
  #work = Promise.resolve();
  #contactNotedMs = 0;

  constructor(store: Store, clock: Clock, broker: Pick<Broker, "send" | "cut">, log: Log) {
    this.#store = store;
    this.#clock = clock;
    this.#broker = broker;
    this.#log = log;
  }

  /** Whether the device may connect. */
  async admit(deviceId: string): Promise<boolean> {
    if ((await standingRows(this.#store, [deviceId])).length > 0) return true;
    await deferIfLost(this.#store, deviceId, this.#log);
    return false;
  }

  arrived(deviceId: string): void {
    this.#gone.delete(deviceId);
    this.#told.set(deviceId, null);
  }

  left(deviceId: string): void {
    this.#told.delete(deviceId);
    this.#gone.add(deviceId);
  }

  async greet(deviceId: string, payload: Buffer): Promise<void> {
    const hello = parseJson(helloSchema, payload.toString());
    if (!hello) throw new Error("not a hello");
    const nowMs = this.#clock.utcMs();
    await replaceEarlierDevices(this.#store, deviceId, nowMs);
    await noteContact(this.#store, [deviceId], nowMs, true);
    for (const row of await standingRows(this.#store, [deviceId])) {
      const [newest] = hello.wantsCheckpoint ? await eventsOf(this.#store, row.personId, "checkpoint", 1) : [];
      const missing = hello.kept && (await missingOf(this.#store, deviceId, hello.kept));
      await this.#tell(row, { checkpoint: newest?.body, missing });
    }
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.#inTurn(() => this.#look());
  }

  #inTurn(job: () => Promise<void>): Promise<void> {
    this.#work = this.#work
      .then(job)
      .catch((error) => this.#log(`Devices could not be brought up to date (${messageOf(error)}).`));
    return this.#work;
  }

  async #look(): Promise<void> {
    const [connected, gone, nowMs] = [[...this.#told.keys()], [...this.#gone], this.#clock.utcMs()];
    this.#gone.clear();
    const rows = new Map((await standingRows(this.#store, connected)).map((row) => [row.deviceId, row]));
    for (const deviceId of connected) {
      const [row, told] = [rows.get(deviceId), this.#told.get(deviceId)];
      if (!row) this.#broker.cut(deviceId);
      else if (told && told !== versionOf(row)) await this.#tell(row);
    }
    await noteContact(
      this.#store,
      gone.filter((deviceId) => !this.#told.has(deviceId)),
      nowMs,
      false,
    );
    if (Math.abs(nowMs - this.#contactNotedMs) < CONTACT_EVERY_MS) return;
    this.#contactNotedMs = nowMs;
    await noteContact(this.#store, connected, nowMs, true);
  }

  #tell(row: Row, answers?: Pick<StandingMessage, "checkpoint" | "missing">): Promise<void> {
    if (this.#told.has(row.deviceId)) this.#told.set(row.deviceId, versionOf(row));
    const message: StandingMessage = {
      active: row.replacedMs === null,
      plan: JSON.parse(row.carePlan),
      consent: JSON.parse(row.consent),
      gatewayMs: this.#clock.utcMs(),
      ...answers,
    };
    return this.#broker.send(topics.standing(row.deviceId), message);
  }
}

const versionOf = ({ replacedMs, carePlan, consent }: Row) => `${replacedMs} ${carePlan} ${consent}`;

/** A revoked or erased device has no row. */
async function standingRows(store: Store, deviceIds: string[]) {
  if (deviceIds.length === 0) return [];
  return store
    .selectFrom("assignments")
    .innerJoin("people", "people.id", "personId")
    .select(["deviceId", "personId", "replacedMs", "carePlan", "consent"])
    .where("deviceId", "in", deviceIds)
    .where("revokedMs", "is", null)
    .execute();
}
