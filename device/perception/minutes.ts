import { greatest, mean, sum } from "d3-array";
import type { GapCause } from "../../shared/gaps.ts";
import type { Sensors, Span } from "../sensors/samples.ts";
import { EmotionMix, EXPRESSIONS } from "./emotions.ts";
import { type FaceObservation, perceiveFaces } from "./face/perceive.ts";
import { isLoneFace, movementOf, sceneOf } from "./face/tally.ts";
import type { Minute } from "./minute.ts";
import type { Models } from "./models.ts";
import { type PulseObservation, perceivePulse, rmssdMs } from "./pulse/perceive.ts";
import { Mean, SpeechTally } from "./tallies.ts";
import { perceiveVoice, type VoiceObservation } from "./voice/perceive.ts";

const MINUTE_S = 60;
const MIN_LAST_MINUTE_S = 5;
const MIN_GAP_S = 0.5;

/** Runs the senses side by side until all have ended. None reads ahead of the minute, so memory is bounded. */
export async function* perceiveMinutes(sensors: Sensors, models: Models): AsyncGenerator<Minute> {
  const faces = new Cursor(sensors.camera && perceiveFaces(sensors.camera, models));
  const voices = new Cursor(sensors.microphone && perceiveVoice(sensors.microphone, models));
  const pulses = new Cursor(sensors.pulse && perceivePulse(sensors.pulse));
  try {
    for (let startS = 0; ; startS += MINUTE_S) {
      const [face, voice, pulse] = await Promise.all([
        faces.minute(startS),
        voices.minute(startS),
        pulses.minute(startS),
      ]);
      const durationS = Math.max(0, ...[face, voice, pulse].map((spans) => (spans.at(-1)?.endS ?? 0) - startS));
      if (durationS < MIN_LAST_MINUTE_S - 1e-6) return;
      yield {
        startS,
        durationS,
        face: faceMinute(face, durationS),
        voice: voiceMinute(voice, durationS),
        pulse: pulseMinute(pulse, durationS),
      };
    }
  } finally {
    await Promise.all([faces.close(), voices.close(), pulses.close()]);
  }
}

/** Hands out observations a minute at a time, splitting one that straddles the boundary. */
class Cursor<Observation extends Span> {
  readonly #observations: AsyncGenerator<Observation> | undefined;
  #straddling: Observation | undefined;

  constructor(observations: AsyncGenerator<Observation> | undefined) {
    this.#observations = observations;
  }

  async minute(startS: number): Promise<Observation[]> {
    const endS = startS + MINUTE_S;
    const within: Observation[] = [];
    for (;;) {
      const next: Observation | undefined = this.#straddling ?? (await this.#observations?.next())?.value;
      if (!next) return within;
      this.#straddling = next.endS > endS ? next : undefined;
      if (next.startS < endS)
        within.push({ ...next, startS: Math.max(startS, next.startS), endS: Math.min(endS, next.endS) });
      if (next.endS >= endS) return within;
    }
  }

  async close(): Promise<void> {
    await this.#observations?.return(undefined);
  }
}

const lengthS = ({ startS, endS }: Span) => endS - startS;

function mainGap<Observation extends Span>(
  observations: Observation[],
  durationS: number,
  causeOf: (observation: Observation) => GapCause | null,
): GapCause | null {
  const secondsByCause = new Map<GapCause, number>([["no-sensor", durationS - sum(observations, lengthS)]]);
  for (const observation of observations) {
    const cause = causeOf(observation);
    if (cause) secondsByCause.set(cause, (secondsByCause.get(cause) ?? 0) + lengthS(observation));
  }
  const main = greatest(secondsByCause, ([, seconds]) => seconds);
  return main && main[1] >= MIN_GAP_S ? main[0] : null;
}

function faceMinute(observations: FaceObservation[], durationS: number): Minute["face"] {
  const mix = new EmotionMix(EXPRESSIONS);
  const lone = observations.filter(isLoneFace);
  for (const seen of lone) mix.add(seen.expression, lengthS(seen));
  return {
    seconds: sum(
      observations.filter(({ faces }) => faces > 0),
      lengthS,
    ),
    gap: mainGap(observations, durationS, ({ faces }) =>
      faces === 0 ? "no-face" : faces > 1 ? "several-faces" : null,
    ),
    usableSeconds: mix.weight,
    frames: lone.length,
    expressed: mix.expressed(),
    movement: movementOf(lone),
    headMovement: null,
    quality: null,
    scene: sceneOf(lone),
  };
}

function voiceMinute(observations: VoiceObservation[], durationS: number): Minute["voice"] {
  const tally = new SpeechTally();
  for (const heard of observations) if (heard.speech) tally.add(heard.speech, lengthS(heard));
  return {
    seconds: tally.seconds,
    gap: mainGap(observations, durationS, ({ speech }) => (speech ? null : "no-speech")),
    expressed: tally.emotion.expressed(),
    usableSeconds: tally.seconds,
    quality: null,
    pitchRangeSemitones: null,
    syllablesPerSecond: null,
    pauseShare: null,
    pitchHz: tally.pitchHz.value,
    levelDbfs: tally.levelDbfs.value,
  };
}

function pulseMinute(observations: PulseObservation[], durationS: number): Minute["pulse"] {
  const [bpm, quality] = [new Mean(), new Mean()];
  for (const window of observations) {
    bpm.add(window.bpm, lengthS(window));
    quality.add(window.quality, lengthS(window));
  }
  return {
    seconds: sum(
      observations.filter((window) => window.bpm !== null),
      lengthS,
    ),
    gap: mainGap(observations, durationS, (window) => (window.bpm === null ? "poor-signal" : null)),
    bpm: bpm.value,
    rmssdMs: rmssdMs(observations),
    sdnnMs: null,
    quality: quality.value,
    motionG: mean(observations, ({ motionG }) => motionG) ?? null,
  };
}
