import type { Terminal } from "../../shared/terminal.ts";
import { type Clock, SECOND_MS } from "../../shared/time.ts";
import type { Device, Spell } from "../device.ts";
import type { Attention } from "../mind/attention.ts";
import type { Minute } from "../perception/minute.ts";
import { perceiveMinutes } from "../perception/minutes.ts";
import { FULL_ATTENTION } from "../sensors/attended.ts";
import type { Settings } from "../settings.ts";
import { CheckIn } from "./check-in.ts";
import { healthReporter } from "./health.ts";
import { Rig } from "./rig.ts";
import { type Circumstances, hasConsent, isQuiet, SENSES, whyClosed } from "./rules.ts";

/** The wall clock may slew this far from the monotonic one before minutes follow it. */
const MAX_SLEW_MS = SECOND_MS;

export interface LiveOptions {
  dataDir: string;
  settings: Settings;
  alwaysOn: boolean;
  clock: Clock;
  terminal: Pick<Terminal, "log" | "alive">;
}

/** The root of live sensing: it opens what consent, the person, the care plan and attention allow. */
export class Live {
  readonly #device: Device;
  readonly #options: LiveOptions;
  readonly #rig: Rig;
  readonly #checkIn: CheckIn;
  #attention: Attention = FULL_ATTENTION;
  #startUtcMs = Number.NaN;

  constructor(device: Device, options: LiveOptions) {
    this.#device = device;
    this.#options = options;
    const presses = {
      pause: () => device.setPaused(!device.paused),
      checkIn: (button: number) => hasConsent(device.standing) && this.#checkIn.press(button),
    };
    this.#rig = new Rig(options.settings, presses, options.clock);
    this.#checkIn = new CheckIn(
      options.settings.pins?.checkIn?.length ?? 0,
      (on) => this.#rig.setLight("askLight", on),
      (rating) => device.report(rating, device.now()),
    );
  }

  /** Makes a summary of every minute, sensed or not, until `stopped`. */
  async run(stopped: Promise<void>): Promise<void> {
    const [device, rig, { settings, terminal }] = [this.#device, this.#rig, this.#options];
    const reportHealth = healthReporter(device, rig, {
      ...this.#options,
      placement: settings.placement,
      log: terminal.log,
    });
    let reporting = Promise.resolve();
    const applyRules = () => this.#applyRules();
    const timer = setInterval(() => {
      applyRules();
      reporting = reporting.then(reportHealth);
    }, SECOND_MS);
    let stopping: Promise<void> | undefined;
    const stop = () => {
      clearInterval(timer);
      device.off("change", applyRules);
      this.#checkIn.dropQuestion();
      stopping ??= rig.stop();
      return stopping;
    };
    device.on("change", applyRules);
    stopped.then(stop);
    try {
      this.#attend();
      for await (const minute of perceiveMinutes(rig.sensors, device.models, true)) {
        this.#record(minute);
        if (!stopping) this.#attend();
        terminal.alive();
      }
      this.#checkIn.settle();
      if (hasConsent(device.standing)) device.checkpoint(device.now());
    } finally {
      await Promise.all([stop(), reporting]);
    }
  }

  #record(minute: Minute): void {
    // A replaced or revoked device no longer speaks for the person.
    const sensedS = minute.face.seconds + minute.voice.seconds + minute.pulse.seconds;
    if (this.#device.standing?.active !== false || sensedS > 0) this.#device.record([minute], this.#spell());
  }

  /** Minutes are counted on the monotonic clock and dated when they end, so they follow a clock that has been set. */
  #spell(): Spell {
    const { utcMs, ...now } = this.#device.now();
    const startUtcMs = utcMs - (this.#options.clock.monotonicMs() - this.#rig.startMs);
    if (!(Math.abs(startUtcMs - this.#startUtcMs) <= MAX_SLEW_MS)) this.#startUtcMs = startUtcMs;
    return { ...now, startMs: Math.max(0, this.#startUtcMs), monotonicMs: this.#rig.startMs };
  }

  #attend(): void {
    const [now, { settings, alwaysOn }] = [this.#circumstances(), this.#options];
    const [camera, microphone] = SENSES.map((sense) => !whyClosed(sense, now));
    const canAsk = settings.pins?.askLight !== undefined && settings.pins.checkIn !== undefined;
    const chosen = this.#device.attend({
      utcMs: now.utcMs,
      zone: now.zone,
      placement: settings.placement,
      available: { camera, microphone },
      mayAsk: canAsk && mayDisturb(now) && !this.#checkIn.isBusy,
      questionsPerDay: now.standing?.plan.questionsPerDay ?? 0,
    });
    // A sensor that is let open in mid-minute starts at once, so that the light answers the pause button.
    this.#attention = {
      ...chosen,
      framesPerSecond: camera && !alwaysOn ? chosen.framesPerSecond : FULL_ATTENTION.framesPerSecond,
      listen: chosen.listen || !microphone || alwaysOn,
    };
    if (chosen.ask) this.#checkIn.ask();
    this.#applyRules();
  }

  #applyRules(): void {
    const [now, rig, { framesPerSecond, listen }] = [this.#circumstances(), this.#rig, this.#attention];
    const wanted = { camera: framesPerSecond > 0, microphone: listen, pulse: true };
    rig.framesPerSecond = framesPerSecond;
    for (const sense of SENSES) rig.watches[sense].bar(whyClosed(sense, now) ?? (wanted[sense] ? null : "resting"));
    rig.setLight("pauseLight", now.paused);
    if (!mayDisturb(now)) this.#checkIn.dropQuestion();
  }

  #circumstances(): Circumstances {
    const { standing, paused } = this.#device;
    return { ...this.#device.now(), settings: this.#options.settings, standing, paused };
  }
}

function mayDisturb(now: Circumstances): boolean {
  return hasConsent(now.standing) && !now.paused && !isQuiet(now);
}
