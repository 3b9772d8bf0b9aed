import { greatest } from "d3-array";
import { round, roundOrNull } from "../../shared/numbers.ts";
import { badFile, checkFile } from "../files/file.ts";
import { ALL_KINDS, describeKinds, kindOf } from "../files/kinds.ts";
import { EmotionMix, EXPRESSIONS, type Expression, type VoiceEmotion } from "../perception/emotions.ts";
import { perceiveFaces, type Seen, seeCropped, seePicture } from "../perception/face/perceive.ts";
import type { Models } from "../perception/models.ts";
import { type PulseObservation, perceivePulse, rmssdMs } from "../perception/pulse/perceive.ts";
import { SpeechTally } from "../perception/tallies.ts";
import { perceiveVoice, type VoiceObservation } from "../perception/voice/perceive.ts";
import { openRecording } from "../sensors/recordings.ts";
import type { OnProgress, Span } from "../sensors/samples.ts";

/** A shorter last window says too little. */
const MIN_WINDOW_S = 5;

interface Placed {
  valence: number | null;
  arousal: number | null;
}

export interface FaceAnalysis extends Placed {
  /** In a video, the commonest number among the frames that show any. */
  faces: number;
  expression: Record<Expression, number> | null;
}

export interface VoiceAnalysis extends Placed {
  speechSeconds: number;
  emotion: Record<VoiceEmotion, number> | null;
  pitchHz: number | null;
  levelDbfs: number | null;
}

export interface PulseAnalysis {
  beats: number[];
  heartRate: { startS: number; bpm: number | null; quality: number }[];
  variability: { startS: number; rmssdMs: number | null }[];
}

export interface Analysis {
  file: string;
  face?: FaceAnalysis;
  voice?: VoiceAnalysis;
  pulse?: PulseAnalysis;
}

export interface AnalyzeOptions {
  cropped?: boolean;
  rateHz?: number;
  onProgress?: OnProgress;
}

export async function analyzeFile(file: string, models: Models, options: AnalyzeOptions = {}): Promise<Analysis> {
  checkFile(file);
  const kind = kindOf(file);
  if (!kind) {
    throw badFile(file, "it is not a kind of file that can be analysed", `Give ${describeKinds(ALL_KINDS)}`);
  }
  if (kind === "picture") {
    // sharp is slow to load, and only pictures need it.
    const picture = await (await import("../sensors/picture-file.ts")).readPicture(file);
    const seen = await (options.cropped ? seeCropped : seePicture)(picture, models);
    return { file, face: await analyzeFaces([seen]) };
  }

  async function* watched<Observation extends Span>(observations: AsyncIterable<Observation>) {
    for await (const observation of observations) {
      options.onProgress?.(observation.endS);
      yield observation;
    }
  }
  const { camera, microphone, pulse } = await openRecording(file, options.rateHz);
  return {
    file,
    face: camera && (await analyzeFaces(watched(perceiveFaces(camera.samples, models)))),
    voice: microphone && (await analyzeVoice(watched(perceiveVoice(microphone.samples, models)))),
    pulse: pulse && (await analyzePulse(watched(perceivePulse(pulse.samples)))),
  };
}

async function analyzeFaces(observations: AsyncIterable<Seen> | Seen[]): Promise<FaceAnalysis> {
  const mix = new EmotionMix(EXPRESSIONS);
  const framesByFaces = new Map<number, number>();
  for await (const { faces, expression } of observations) {
    if (!expression) continue;
    mix.add(expression, 1);
    framesByFaces.set(faces, 1 + (framesByFaces.get(faces) ?? 0));
  }
  const [faces] = greatest(framesByFaces, ([, frames]) => frames) ?? [0];
  return { faces, expression: shares(mix), ...place(mix) };
}

export async function analyzeVoice(observations: AsyncIterable<VoiceObservation>): Promise<VoiceAnalysis> {
  const tally = new SpeechTally();
  for await (const { startS, endS, speech } of observations) if (speech) tally.add(speech, endS - startS);
  return {
    speechSeconds: round(tally.seconds, 2),
    emotion: shares(tally.emotion),
    ...place(tally.emotion),
    pitchHz: roundOrNull(tally.pitchHz.value, 1),
    levelDbfs: roundOrNull(tally.levelDbfs.value, 1),
  };
}

async function analyzePulse(observations: AsyncIterable<PulseObservation>): Promise<PulseAnalysis> {
  const analysis: PulseAnalysis = { beats: [], heartRate: [], variability: [] };
  let minute: PulseObservation[] = [];
  for await (const observation of observations) {
    const { startS, endS, bpm, quality, beatsS } = observation;
    analysis.beats.push(...beatsS.map((beat) => round(beat, 4)));
    if (startS > 0 && endS - startS < MIN_WINDOW_S) continue;
    analysis.heartRate.push({ startS, bpm: roundOrNull(bpm, 2), quality: round(quality, 2) });
    if (startS % 60 === 0) minute = [];
    minute.push(observation);
    analysis.variability[Math.floor(startS / 60)] = {
      startS: minute[0].startS,
      rmssdMs: roundOrNull(rmssdMs(minute), 1),
    };
  }
  return analysis;
}

function shares<Name extends Expression>(mix: EmotionMix<Name>): Record<Name, number> | null {
  const exact = mix.shares();
  if (exact) for (const name in exact) exact[name] = round(exact[name], 4);
  return exact;
}

function place<Name extends Expression>(mix: EmotionMix<Name>): Placed {
  const expressed = mix.expressed();
  return { valence: roundOrNull(expressed?.valence, 3), arousal: roundOrNull(expressed?.arousal, 3) };
}
