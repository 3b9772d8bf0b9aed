import type { Random } from "../../shared/random.ts";

export const MINUTES_PER_DAY = 1440;

/** From and to, in days. */
export type Days = [from: number, to: number];

export const during = (days: Days | undefined, day: number) => days !== undefined && day >= days[0] && day < days[1];

/** A value that strays by about `sd` and takes about `hours` to come back, a minute at a time. */
export class Wander {
  readonly #kept: number;
  readonly #stepSd: number;
  readonly #random: Random;
  #value: number;

  constructor(sd: number, hours: number, random: Random) {
    this.#kept = Math.exp(-1 / (60 * hours));
    this.#stepSd = sd * Math.sqrt(1 - this.#kept ** 2);
    this.#random = random;
    this.#value = random.normal(0, sd);
  }

  next(): number {
    this.#value = this.#kept * this.#value + this.#random.normal(0, this.#stepSd);
    return this.#value;
  }
}
