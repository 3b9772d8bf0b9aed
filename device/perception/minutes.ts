import { greatest, mean, sum } from "d3-array";
import type { GapCause } from "../../shared/gaps.ts";
import type { Sensors, Span } from "../sensors/samples.ts";
import { Cursor, inRuns, MINUTE_S, type Sensed } from "./cursor.ts";
import { EmotionMix, EXPRESSIONS } from "./emotions.ts";
import { type FaceObservation, perceiveFaces } from "./face/perceive.ts";
import { isLoneFace, movementOf, sceneOf } from "./face/tally.ts";
import type { Minute } from "./minute.ts";
import type { Models } from "./models.ts";
import { type PulseObservation, perceivePulse, rmssdMs } from "./pulse/perceive.ts";
import { perceiveStrap } from "./pulse/strap.ts";
import { Mean, SpeechTally } from "./tallies.ts";
import { perceiveVoice, type VoiceObservation } from "./voice/perceive.ts";

const MIN_LAST_MINUTE_S = 5;
const MIN_GAP_S = 0.5;

/** Runs the senses side by side until all have ended. None reads far ahead of the minute, so memory is bounded. */
export async function* perceiveMinutes(sensors: Sensors, models: Models, isLive = false): AsyncGenerator<Minute> {
  const { camera, microphone, pulse, strap } = sensors;
  const faces = new Cursor(camera && inRuns(camera, (run) => perceiveFaces(run, models)), isLive);
  const voices = new Cursor(microphone && inRuns(microphone, (run) => perceiveVoice(run, models)), isLive);
  const pulses = new Cursor(strap ? inRuns(strap, perceiveStrap) : pulse && inRuns(pulse, perceivePulse), isLive);
  try {
    for (let startS = 0; ; startS += MINUTE_S) {
      const [face, voice, pulse] = await Promise.all([
        faces.minute(startS),
        voices.minute(startS),
        pulses.minute(startS),
      ]);
      const durationS = Math.max(face.endS, voice.endS, pulse.endS) - startS;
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

const lengthS = ({ startS, endS }: Span) => endS - startS;

function mainGap<Observation extends Span>(
  { observations, gaps }: Sensed<Observation>,
  durationS: number,
  causeOf: (observation: Observation) => GapCause | null,
): GapCause | null {
  const secondsByCause = new Map<GapCause, number>();
  const add = (cause: GapCause | null, seconds: number) =>
    cause && secondsByCause.set(cause, (secondsByCause.get(cause) ?? 0) + seconds);
  add("no-sensor", durationS - sum([...observations, ...gaps], lengthS));
  for (const span of gaps) add(span.gap, lengthS(span));
  for (const observation of observations) add(causeOf(observation), lengthS(observation));
  const main = greatest(secondsByCause, ([, seconds]) => seconds);
  return main && main[1] >= MIN_GAP_S ? main[0] : null;
}

function faceMinute(sensed: Sensed<FaceObservation>, durationS: number): Minute["face"] {
  const { observations } = sensed;
  const mix = new EmotionMix(EXPRESSIONS);
  const lone = observations.filter(isLoneFace);
  for (const seen of lone) mix.add(seen.expression, lengthS(seen));
  return {
    seconds: sum(
      observations.filter(({ faces }) => faces > 0),
      lengthS,
    ),
    gap: mainGap(sensed, durationS, ({ faces }) => (faces === 0 ? "no-face" : faces > 1 ? "several-faces" : null)),
    usableSeconds: mix.weight,
    frames: lone.length,
    expressed: mix.expressed(),
    movement: movementOf(lone),
    headMovement: null,
    quality: null,
    scene: sceneOf(lone),
  };
}

function voiceMinute(sensed: Sensed<VoiceObservation>, durationS: number): Minute["voice"] {
  const { observations } = sensed;
  const tally = new SpeechTally();
  for (const heard of observations) if (heard.speech) tally.add(heard.speech, lengthS(heard));
  return {
    seconds: tally.seconds,
    gap: mainGap(sensed, durationS, ({ speech }) => (speech ? null : "no-speech")),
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

function pulseMinute(sensed: Sensed<PulseObservation>, durationS: number): Minute["pulse"] {
  const { observations } = sensed;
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
    gap: mainGap(sensed, durationS, (window) => (window.bpm === null ? "poor-signal" : null)),
    bpm: bpm.value,
    rmssdMs: rmssdMs(observations),
    sdnnMs: null,
    quality: quality.value,
    motionG: mean(observations, ({ motionG }) => motionG) ?? null,
  };
}
