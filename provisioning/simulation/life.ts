import type { Minute } from "../../device/perception/minute.ts";
import { clamp } from "../../shared/numbers.ts";
import { seededRandom } from "../../shared/random.ts";

const MINUTES_PER_DAY = 1440;
const SWING = { sd: 0.15, keptPerMinute: Math.exp(-1 / 180) };
const AWAKE_HOURS = [7, 23];

/** A simulated person. Their sensors do not quite follow the mind's model: gains differ, and they come and go. */
export interface Life {
  id: string;
  seed: number;
  days: number;
  moodOn(day: number): number;
  restingBpm: number;
  pitchHz: number;
  /** How their resting face sits against how they feel. */
  faceOffset: number;
  /** From and to, in days. */
  deviceOff?: [number, number];
  pulseSensorLoose?: [number, number];
}

/** What perception would have made of each minute. `firstHour` is the local time at the start. */
export function* liveLife(life: Life, firstHour: number): Generator<Minute> {
  const random = seededRandom(life.seed);
  const wander = (swing: number) =>
    swing * SWING.keptPerMinute + random.normal(0, SWING.sd * Math.sqrt(1 - SWING.keptPerMinute ** 2));
  const shown = (felt: number, gain: number, noise: number) => clamp(gain * felt + random.normal(0, noise), -1, 1);
  let [valenceSwing, arousalSwing, inRoom] = [0, 0, true];

  for (let minute = 0; minute < life.days * MINUTES_PER_DAY; minute++) {
    const day = minute / MINUTES_PER_DAY;
    const during = (days?: [number, number]) => days !== undefined && day >= days[0] && day < days[1];
    const hour = (firstHour + minute / 60) % 24;
    const awake = hour >= AWAKE_HOURS[0] && hour < AWAKE_HOURS[1];
    [valenceSwing, arousalSwing] = [wander(valenceSwing), wander(arousalSwing)];
    if (random.chance(inRoom ? 1 / 60 : 1 / 25)) inRoom = !inRoom;
    if (during(life.deviceOff)) continue;

    const valence = life.moodOn(day) + valenceSwing;
    const arousal = 0.3 * life.moodOn(day) + arousalSwing + 0.15 * Math.cos(((hour - 15) / 12) * Math.PI);
    const faceS = awake && inRoom ? random.uniform(30, 60) : 0;
    const hasVisitor = faceS > 0 && hour >= 18 && hour < 19;
    const speechS = faceS > 0 && random.chance(0.3) ? random.uniform(3, 30) : 0;
    const hasPulse = !during(life.pulseSensorLoose) && random.chance(0.97);
    yield {
      startS: minute * 60,
      durationS: 60,
      face: {
        seconds: faceS,
        usableSeconds: hasVisitor ? 0 : faceS,
        frames: hasVisitor ? 0 : 5 * faceS,
        movement: null,
        headMovement: null,
        quality: null,
        scene: null,
        gap: hasVisitor ? "several-faces" : "no-face",
        expressed:
          faceS > 0 && !hasVisitor
            ? { valence: shown(valence + life.faceOffset, 0.9, 0.3), arousal: shown(arousal, 0.6, 0.3) }
            : null,
      },
      voice: {
        seconds: speechS,
        usableSeconds: speechS,
        quality: null,
        pitchRangeSemitones: null,
        syllablesPerSecond: null,
        pauseShare: null,
        gap: "no-speech",
        expressed: speechS > 0 ? { valence: shown(valence, 0.6, 0.4), arousal: shown(arousal, 1, 0.3) } : null,
        pitchHz: speechS > 0 ? life.pitchHz * (1 + 0.2 * arousal) : null,
        levelDbfs: speechS > 0 ? random.normal(-28, 2) : null,
      },
      pulse: hasPulse
        ? {
            seconds: 60,
            gap: null,
            quality: 0.95,
            motionG: null,
            sdnnMs: null,
            bpm: life.restingBpm + 30 * arousal - (awake ? 0 : 6) + random.normal(0, 2),
            rmssdMs: 35 * Math.exp(random.normal(-arousal, 0.15)),
          }
        : { seconds: 0, gap: "poor-signal", quality: 0.4, motionG: null, bpm: null, rmssdMs: null, sdnnMs: null },
    };
  }
}
