import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Bundle } from "../shared/bundle.ts";
import { joinConsent } from "../shared/consent.ts";
import { InsulaError } from "../shared/errors.ts";
import type { Envelope } from "../shared/messages.ts";
import { type Questionnaire, score } from "../shared/questionnaires.ts";
import type { Body, RecordKind } from "../shared/records.ts";
import type { Rating, SelfReport } from "../shared/self-report.ts";
import type { Standing, StandingMessage } from "../shared/standing.ts";
import type { Log } from "../shared/terminal.ts";
import { type Clock, DAY_MS, SECOND_MS } from "../shared/time.ts";
import { type Attention, attend, type Situation } from "./mind/attention.ts";
import { MIND_VERSION } from "./mind/mind.ts";
import type { Minute } from "./perception/minute.ts";
import { perceiveMinutes } from "./perception/minutes.ts";
import { Models } from "./perception/models.ts";
import { readMinute, takeRating } from "./perception/readout.ts";
import {
  blankModel,
  fromCheckpoint,
  loadModel,
  type PersonalModel,
  saveModel,
  toCheckpoint,
} from "./personal-model.ts";
import { BestTime, systemZone } from "./sensors/clock.ts";
import type { Sensors } from "./sensors/samples.ts";
import { enrolmentOf } from "./sync/enrolment.ts";
import { Outbox } from "./sync/outbox.ts";
import { DeviceStore } from "./sync/store.ts";
import { takeMinute, takeQuestionnaire, takeReport } from "./sync/summarise.ts";
import { Uplink } from "./sync/uplink.ts";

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

/** When a thing happened, and what it is made of. The monotonic time is now unless it is given. */
export type Stamp = Pick<Envelope, "utcMs" | "zone" | "clockTrusted" | "source"> & { monotonicMs?: number };

/** One spell of sensing. Its minutes count from its start. */
export interface Spell extends Omit<Stamp, "utcMs"> {
  startMs: number;
  /** Names a spell that can be played again. Minutes that it has already given are then skipped. */
  replayId?: string;
}

/** The device's root: sensors -> perception -> mind -> summary -> outbox -> uplink. */
export class Device extends EventEmitter<{ change: [] }> {
  readonly uplink: Uplink;
  readonly outbox: Outbox;
  readonly models: Models;
  readonly #store: DeviceStore;
  readonly #bundle: Bundle;
  readonly #clock: Clock;
  readonly #time: BestTime;
  readonly #zone: string;
  readonly #modelVersion: string;
  readonly #bootId = randomUUID();
  #standing: Standing | undefined;
  #paused: boolean;
  #model: PersonalModel | undefined;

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
    this.#model = loadModel(this.#store);
    this.outbox = new Outbox(this.#store, clock);
    this.uplink = new Uplink(this.#bundle, this.outbox, () => !this.#model, log)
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
  record(minutes: Minute[], { startMs, monotonicMs, replayId, ...context }: Spell): number {
    const store = this.#store;
    let made = 0;
    this.#think(({ mind, readout }) => {
      const playedUntilS = (replayId && store.load<number>(`played ${replayId}`)) || 0;
      let stamp: Stamp | undefined;
      for (const minute of minutes.filter(({ startS }) => startS >= playedUntilS)) {
        const sinceMs = minute.startS * SECOND_MS;
        stamp = { ...context, utcMs: startMs + sinceMs };
        if (monotonicMs !== undefined) stamp.monotonicMs = monotonicMs + sinceMs;
        const read = readMinute(readout, minute, stamp.utcMs);
        const taken = takeMinute(mind, read.minute, stamp);
        [mind, readout] = [taken.mind, read.readout];
        this.#add("summary", taken.summary, stamp);
        if (replayId) store.save(`played ${replayId}`, minute.startS + minute.durationS);
        made++;
      }
      const checkpointMs = store.load<number>("checkpointMs") ?? -DAY_MS;
      if (stamp && Math.abs(stamp.utcMs - checkpointMs) >= DAY_MS) this.#checkpoint({ mind, readout }, stamp);
      return { mind, readout };
    });
    return made;
  }

  /** Returns the report, with what had been forecast for it. */
  report(rating: Rating, stamp: Stamp): SelfReport {
    const before = this.#model ?? blankModel();
    const { mind, report } = takeReport(before.mind, rating, stamp);
    this.#think(({ readout }) => {
      this.#add("self-report", report, stamp);
      return { mind, readout: takeRating(readout, rating.valence, stamp.utcMs) };
    });
    return report;
  }

  questionnaire(answers: Questionnaire, stamp: Stamp): void {
    this.#think((model) => {
      this.#add("questionnaire", answers, stamp);
      const total = score(answers)?.total;
      if (total === undefined) return model;
      return { ...model, mind: takeQuestionnaire(model.mind, { form: answers.form, total }, stamp) };
    });
  }

  /** What to do for the next minute. The mind is saved with that minute's summary. */
  attend(situation: Situation): Attention {
    const model = this.#model ?? blankModel();
    const { mind, attention } = attend(model.mind, situation);
    this.#model = { ...model, mind };
    return attention;
  }

  /** Sends what has been learned, besides the daily copy: before a device is put away. */
  checkpoint(stamp: Stamp): void {
    this.#think((model) => {
      this.#checkpoint(model, stamp);
      return model;
    });
  }

  /** A record that the mind has no part in. */
  note<Kind extends RecordKind>(kind: Kind, body: Body<Kind>, stamp: Stamp): void {
    this.#add(kind, body, stamp);
    this.uplink.send();
  }

  async stop(): Promise<void> {
    await this.uplink.stop();
    this.#store.close();
  }

  /** One transaction holds the records and the model that made them, so a power cut cannot part them. */
  #think(step: (model: PersonalModel) => PersonalModel): void {
    this.#model = this.#store.atomically(() => {
      const model = step(this.#model ?? blankModel());
      saveModel(this.#store, model, this.#model);
      return model;
    });
    this.uplink.send();
  }

  #checkpoint(model: PersonalModel, stamp: Stamp): void {
    this.#add("checkpoint", toCheckpoint(model), stamp);
    this.#store.save("checkpointMs", stamp.utcMs);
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
    const [store, known] = [this.#store, this.#standing];
    this.#standing = { active, plan, consent: known ? joinConsent(known.consent, consent) : consent };
    if (isDeepStrictEqual(known, this.#standing)) return;
    store.atomically(() => {
      store.save("standing", this.#standing);
      this.#model ??= fromCheckpoint(checkpoint);
      if (checkpoint && this.#model) saveModel(store, this.#model, undefined);
      if (plan.revision !== (known?.plan.revision ?? 0))
        this.#add("plan-applied", { revision: plan.revision }, this.now());
    });
    this.emit("change");
    this.uplink.send();
  }

  #onRevoked(): void {
    if (!this.#standing?.active) return;
    this.#standing = this.#store.save("standing", { ...this.#standing, active: false });
    this.emit("change");
  }
}
