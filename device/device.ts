import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { Bundle } from "../shared/bundle.ts";
import { InsulaError } from "../shared/errors.ts";
import type { Source } from "../shared/messages.ts";
import type { Log } from "../shared/terminal.ts";
import { type Clock, SECOND_MS } from "../shared/time.ts";
import { initialMind, MIND_VERSION, type MindState } from "./mind/mind.ts";
import type { Minute } from "./perception/minute.ts";
import { perceiveMinutes } from "./perception/minutes.ts";
import { Models } from "./perception/models.ts";
import type { Sensors } from "./sensors/samples.ts";
import { Outbox } from "./sync/outbox.ts";
import { DeviceStore } from "./sync/store.ts";
import { takeMinute } from "./sync/summarise.ts";
import { Uplink } from "./sync/uplink.ts";

export interface DeviceOptions {
  dataDir: string;
  /** Needed only on the first start. */
  bundle?: Bundle;
  clock: Clock;
  log: Log;
}

/** One spell of sensing: where it stands in time, and what it is made of. */
export interface Spell {
  startMs: number;
  zone: string;
  clockTrusted: boolean;
  source: Source;
  /** Names a spell that can be played again. Minutes that it has already given are then skipped. */
  replayId?: string;
}

/** The device's root: sensors -> perception -> mind -> summary -> outbox -> uplink. */
export class Device {
  readonly uplink: Uplink;
  readonly #store: DeviceStore;
  readonly #outbox: Outbox;
  readonly #bundle: Bundle;
  readonly #clock: Clock;
  readonly #models = new Models();
  readonly #modelVersion = `mind${MIND_VERSION}-${this.#models.fingerprint()}`;
  readonly #bootId = randomUUID();

  constructor({ dataDir, bundle, clock, log }: DeviceOptions) {
    this.#store = new DeviceStore(dataDir);
    this.#bundle = enrol(this.#store, dataDir, bundle);
    this.#clock = clock;
    this.#outbox = new Outbox(this.#store, clock);
    this.uplink = new Uplink(this.#bundle, this.#outbox, log);
  }

  /** Runs until the sensors end, and returns how many summaries it made. */
  async sense(sensors: Sensors, spell: Spell, onMinute: () => void = () => {}): Promise<number> {
    let made = 0;
    for await (const minute of perceiveMinutes(sensors, this.#models)) {
      made += this.record([minute], spell);
      onMinute();
      // Perception may never wait for input, and receipts must still get through.
      await setImmediate();
    }
    return made;
  }

  /** One transaction holds the summaries and the mind that made them, so a power cut cannot part them. */
  record(minutes: Minute[], { startMs, replayId, ...context }: Spell): number {
    if (this.#bundle.simulated !== (context.source === "simulated")) {
      throw new InsulaError(
        "store-conflict",
        "Simulated and real people never share a device or a store",
        "Enrol this device with insula provision add",
      );
    }
    const store = this.#store;
    const stamp = {
      ...context,
      assignmentId: this.#bundle.assignmentId,
      bootId: this.#bootId,
      modelVersion: this.#modelVersion,
    };
    const made = store.atomically(() => {
      const playedUntilS = (replayId && store.load<number>(`played ${replayId}`)) || 0;
      const fresh = minutes.filter(({ startS }) => startS >= playedUntilS);
      let mind = store.load<MindState>("mind") ?? initialMind();
      for (const minute of fresh) {
        const utcMs = startMs + minute.startS * SECOND_MS;
        const taken = takeMinute(mind, minute, { utcMs, zone: context.zone });
        mind = taken.mind;
        this.#outbox.add("summary", { ...stamp, utcMs, monotonicMs: this.#clock.monotonicMs() }, taken.summary);
        if (replayId) store.save(`played ${replayId}`, minute.startS + minute.durationS);
      }
      store.save("mind", mind);
      return fresh.length;
    });
    this.uplink.send();
    return made;
  }

  async stop(): Promise<void> {
    await this.uplink.stop();
    this.#store.close();
  }
}

function enrol(store: DeviceStore, dataDir: string, offered: Bundle | undefined): Bundle {
  const saved = store.load<Bundle>("bundle");
  const bundle = offered ?? saved;
  if (bundle && (saved ?? bundle).assignmentId === bundle.assignmentId) return store.save("bundle", bundle);
  store.close();
  throw bundle
    ? new InsulaError(
        "store-conflict",
        `${dataDir} holds the records and model of another enrolment`,
        "Give this bundle a new --data folder",
      )
    : new InsulaError(
        "bad-setting",
        `${dataDir} is not enrolled yet`,
        "Make a bundle with insula provision add, and pass it with --bundle",
      );
}
