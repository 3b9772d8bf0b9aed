import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Bundle } from "../shared/bundle.ts";
import { DEFAULT_CARE_PLAN } from "../shared/care-plan.ts";
import { type Consent, joinConsent, NOT_ASKED } from "../shared/consent.ts";
import { InsulaError } from "../shared/errors.ts";
import type { Questionnaire } from "../shared/questionnaires.ts";
import type { Body, RecordKind } from "../shared/records.ts";
import type { Rating, SelfReport } from "../shared/self-report.ts";
import type { Standing, StandingMessage } from "../shared/standing.ts";
import type { Log } from "../shared/terminal.ts";
import { type Clock, SECOND_MS } from "../shared/time.ts";
import { MIND_VERSION } from "./mind/mind.ts";
import type { Minute } from "./perception/minute.ts";
import { perceiveMinutes } from "./perception/minutes.ts";
import { Models } from "./perception/models.ts";
import { PersonalModel, type Spell, type Stamp } from "./personal-model.ts";
import { BestTime, systemZone } from "./sensors/clock.ts";
import type { Sensors } from "./sensors/samples.ts";
import { enrolmentOf } from "./sync/enrolment.ts";
import { Outbox } from "./sync/outbox.ts";
import { DeviceStore } from "./sync/store.ts";
import { Uplink } from "./sync/uplink.ts";

export type { Spell, Stamp };

const FIRST_ATTEMPT_MS = 5 * SECOND_MS;

export interface DeviceOptions {
  dataDir: string;
  /** Needed only on the first start. */
  bundle?: Bundle;
  /** The person's; this machine's by default. */
  zone?: string;
  models?: Models;
  clock: Clock;
  log: Log;
}

/** The device's root: sensors -> perception -> mind -> summary -> outbox -> uplink. */
export class Device extends EventEmitter<{ change: [] }> {
  readonly uplink: Uplink;
  readonly outbox: Outbox;
  readonly models: Models;
  readonly person: PersonalModel;
  readonly #store: DeviceStore;
  readonly #bundle: Bundle;
  readonly #clock: Clock;
  readonly #time: BestTime;
  readonly #zone: string;
  readonly #modelVersion: string;
  readonly #bootId = randomUUID();
  #standing: Standing | undefined;
  #paused: boolean;

  constructor({ dataDir, bundle, zone = systemZone(), models = new Models(), clock, log }: DeviceOptions) {
    super();
    this.models = models;
    this.#modelVersion = `mind${MIND_VERSION}-${models.fingerprint()}`;
    this.#store = new DeviceStore(dataDir);
    this.#bundle = enrolmentOf(this.#store, dataDir, bundle);
    this.#clock = clock;
    this.#time = new BestTime(clock);
    this.#zone = zone;
    this.#standing = this.#store.load("standing");
    this.#paused = this.#store.load("paused") ?? false;
    this.person = new PersonalModel(this.#store, (...record) => this.#add(...record));
    this.outbox = new Outbox(this.#store, clock);
    this.uplink = new Uplink(this.#bundle, this.outbox, () => this.person.isBlank, log)
      .on("time", (gatewayMs) => this.#time.hear(gatewayMs))
      .on("standing", (message) => this.#onStanding(message))
      .on("revoked", () => this.#onRevoked())
      .on("renewed", (renewed) => this.#store.save("bundle", renewed));
  }

  /** As the gateway last gave it; undefined before the first contact. */
  get standing(): Standing | undefined {
    return this.#standing;
  }

  get paused(): boolean {
    return this.#paused;
  }

  /** The sensors close before the disk is asked for anything, since it may be slow or full. */
  setPaused(paused: boolean): void {
    this.#paused = paused;
    this.emit("change");
    this.#store.save("paused", paused);
  }

  /** The person's own word, which holds at once, whether or not the gateway can be reached. */
  changeConsent(change: (consent: Consent) => Consent): void {
    const known = this.#standing ?? { active: true, plan: DEFAULT_CARE_PLAN, consent: NOT_ASKED };
    this.#standing = { ...known, consent: change(known.consent) };
    this.emit("change");
    this.keep("standing", this.#standing, ["consent", this.#standing.consent]);
  }

  now(): Stamp {
    return { ...this.#time.now(), zone: this.#zone, source: this.#bundle.simulated ? "simulated" : "live" };
  }

  /** A new store asks for the person's checkpoint before it thinks. One that replaces another waits until it has it. */
  async inherit(patience?: AbortSignal): Promise<void> {
    if (this.standing) return;
    const { inheritsMind } = this.#bundle;
    const signal = patience ?? (inheritsMind ? undefined : AbortSignal.timeout(FIRST_ATTEMPT_MS));
    const failure = inheritsMind ? [] : [once(this.uplink, "down", { signal })];
    await Promise.race([once(this, "change", { signal }), ...failure]).catch(() => {});
  }

  /** Runs until the sensors end, and returns how many summaries it made. */
  async sense(sensors: Sensors, spell: Spell, onMinute: (minute: Minute, isNew: boolean) => void = () => {}) {
    let made = 0;
    for await (const minute of perceiveMinutes(sensors, this.models)) {
      const fresh = this.record([minute], spell);
      made += fresh;
      onMinute(minute, fresh > 0);
      // Perception may never wait for input, and receipts must still get through.
      await setImmediate();
    }
    return made;
  }

  /** Returns how many summaries it made. */
  record(minutes: Minute[], spell: Spell): number {
    return this.#sending(this.person.takeMinutes(minutes, spell));
  }

  report(rating: Rating, stamp: Stamp): SelfReport {
    return this.#sending(this.person.takeReport(rating, stamp));
  }

  questionnaire(answers: Questionnaire, stamp: Stamp): void {
    this.#sending(this.person.takeQuestionnaire(answers, stamp));
  }

  /** Sends what has been learned, besides the daily copy: before a device is put away. */
  checkpoint(stamp: Stamp): void {
    this.#sending(this.person.checkpoint(stamp));
  }

  /** A record that the mind has no part in. */
  note<Kind extends RecordKind>(kind: Kind, body: Body<Kind>, stamp: Stamp): void {
    this.#sending(this.#add(kind, body, stamp));
  }

  recall<Value>(name: string): Value | undefined {
    return this.#store.load(name);
  }

  /** Saves a value, in one transaction with the record that tells of it. */
  keep<Kind extends RecordKind>(name: string, value: unknown, record?: [Kind, Body<Kind>, Stamp?]): void {
    this.#store.atomically(() => {
      this.#store.save(name, value);
      if (record) this.#add(record[0], record[1], record[2] ?? this.now());
    });
    this.uplink.send();
  }

  async stop(): Promise<void> {
    await this.uplink.stop();
    this.#store.close();
  }

  /** Only after the commit: a record that was sent and then rolled back would lend its number to another. */
  #sending<Result>(result: Result): Result {
    this.uplink.send();
    return result;
  }

  #add<Kind extends RecordKind>(kind: Kind, body: Body<Kind>, stamp: Stamp): void {
    const { assignmentId, simulated } = this.#bundle;
    if (simulated !== (stamp.source === "simulated")) {
      throw new InsulaError(
        "store-conflict",
        "Simulated and real people never share a device or a store",
        "Enrol this device with insula provision add",
      );
    }
    const made = { assignmentId, bootId: this.#bootId, modelVersion: this.#modelVersion };
    this.outbox.add(kind, { monotonicMs: this.#clock.monotonicMs(), ...stamp, ...made }, body);
  }

  #onStanding({ active, plan, consent, checkpoint }: StandingMessage): void {
    const known = this.#standing;
    if (checkpoint) this.person.inherit(checkpoint);
    this.#standing = { active, plan, consent: known ? joinConsent(known.consent, consent) : consent };
    if (isDeepStrictEqual(known, this.#standing)) return;
    const isNewPlan = plan.revision !== (known?.plan.revision ?? 0);
    this.emit("change");
    this.keep("standing", this.#standing, isNewPlan ? ["plan-applied", { revision: plan.revision }] : undefined);
  }

  #onRevoked(): void {
    if (!this.#standing?.active) return;
    this.#standing = this.#store.save("standing", { ...this.#standing, active: false });
    this.emit("change");
  }
}
