import { existsSync } from "node:fs";
import { IANAZone } from "luxon";
import { type Clock, SECOND_MS } from "../../shared/time.ts";

/** Two clocks that differ by less than this agree: the rest is the network's delay. */
const AGREEMENT_MS = 30 * SECOND_MS;
const STEP_MS = 5 * SECOND_MS;

/** systemd makes this file once the time has come from the network. Elsewhere we cannot tell, and so say no. */
export function isClockSynchronised(): boolean {
  return existsSync("/run/systemd/timesync/synchronized");
}

export function systemZone(): string {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return IANAZone.isValidZone(zone) ? zone : "UTC";
}

/** The best time that a device has. A Pi wakes with a stale clock, and a clinic's network may reach no time server. */
export class BestTime {
  readonly #clock: Clock;
  #heard: { correctionMs: number; bootMs: number } | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  hear(gatewayMs: number): void {
    const behindMs = gatewayMs - this.#clock.utcMs();
    const knownMs = this.#correctionMs() ?? 0;
    const correctionMs = Math.abs(behindMs - knownMs) < AGREEMENT_MS ? knownMs : behindMs;
    this.#heard = { correctionMs, bootMs: this.#bootMs() };
  }

  now(): { utcMs: number; clockTrusted: boolean } {
    const correctionMs = isClockSynchronised() ? 0 : this.#correctionMs();
    return { utcMs: this.#clock.utcMs() + (correctionMs ?? 0), clockTrusted: correctionMs !== undefined };
  }

  /** What the gateway said holds only until the clock is set or the machine sleeps. */
  #correctionMs(): number | undefined {
    return this.#heard && Math.abs(this.#heard.bootMs - this.#bootMs()) < STEP_MS
      ? this.#heard.correctionMs
      : undefined;
  }

  #bootMs(): number {
    return this.#clock.utcMs() - this.#clock.monotonicMs();
  }
}
