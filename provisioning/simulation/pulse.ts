import type { Random } from "../../shared/random.ts";

const BREATH_S = 4.3;

/** A finger's pulse wave, with an echo after each beat, a swell with each breath, and noise. Call it with rising times. */
export function pulseWave(bpm: number, beatJitterMs: number, random: Random): (atS: number) => number {
  let beatsS = [-1, 0.3];
  const bump = (sinceS: number, riseS: number) =>
    sinceS > 0 ? (sinceS / riseS) ** 3 * Math.exp(3 - (3 * sinceS) / riseS) : 0;
  return (atS) => {
    while (beatsS[beatsS.length - 1] < atS) {
      beatsS = [...beatsS.slice(-3), beatsS[beatsS.length - 1] + 60 / bpm + random.normal(0, beatJitterMs / 1000)];
    }
    const beats = beatsS.reduce(
      (sum, beatS) => sum + bump(atS - beatS, 0.13) + 0.25 * bump(atS - beatS - 0.25, 0.15),
      0,
    );
    return 500 + 100 * beats + 15 * Math.sin((2 * Math.PI * atS) / BREATH_S) + random.normal(0, 1);
  };
}
