import type { Sound, Span } from "../../sensors/samples.ts";
import { type Expressed, expressedBy, VOICE_EMOTIONS } from "../emotions.ts";
import type { Models } from "../models.ts";
import type { Classifier } from "../runtime.ts";
import { meanVector, ramp } from "../vectors.ts";
import { SpeechGate } from "./gate.ts";
import { type Prosody, prosodyOf, rootMeanSquare } from "./prosody.ts";
import { MEL_BANDS, melPower, NETWORK_FRAMES, voiceInput } from "./spectrum.ts";
import { findUtterances } from "./utterances.ts";

/** Above this mean probability the gate is believed, whatever our network says. */
const SURE_GATE = 0.9;
/** Where an utterance is worth least, and where it is worth most. */
const QUALITY = { contrastDb: [8, 26], seconds: [0, 1.2] } as const;

export interface Speech extends Prosody {
  /** In the order of `VOICE_EMOTIONS`. */
  emotion: Float32Array;
  expressed: Expressed;
  /** From 0 to 1. Noise, echoes and brevity lower it. */
  quality: number;
  levelDbfs: number;
}

export interface VoiceObservation extends Span {
  speech: Speech | null;
}

export async function* perceiveVoice(sound: AsyncIterable<Sound>, models: Models): AsyncGenerator<VoiceObservation> {
  const gate = new SpeechGate(await models.session("speechGate"));
  for await (const { startS, endS, speech, sureness } of findUtterances(sound, gate)) {
    yield { startS, endS, speech: speech && (await readSpeech(speech, endS - startS, sureness, models)) };
  }
}

/** Null for a bark, a sneeze or a cry that got past the gate. */
async function readSpeech(
  samples: Float32Array,
  seconds: number,
  sureness: number,
  models: Models,
): Promise<Speech | null> {
  const power = melPower(samples);
  const shares = await classify(await models.classifiers("voice"), power);
  const notSpeech = shares[VOICE_EMOTIONS.length];
  if (sureness < SURE_GATE && notSpeech > 0.1 + 0.4 * sureness ** 3) return null;
  const emotion = shares.subarray(0, VOICE_EMOTIONS.length).map((share) => share / (1 - notSpeech));
  const prosody = prosodyOf(samples, power);
  return {
    ...prosody,
    emotion,
    expressed: { valence: expressedBy(VOICE_EMOTIONS, emotion).valence, arousal: arousalOf(emotion) },
    quality: ramp(prosody.contrastDb, QUALITY.contrastDb) * ramp(seconds, QUALITY.seconds),
    levelDbfs: 20 * Math.log10(rootMeanSquare(samples)),
  };
}

/**
 * From the odds of the roused emotions against the quiet ones. With an unfamiliar voice much of the probability
 * strays to fear or disgust, but these odds hold.
 */
function arousalOf([neutral, happiness, sadness, anger]: Float32Array): number {
  const logOdds = Math.log((happiness + anger + 1e-6) / (neutral + sadness + 1e-6));
  // A neutral voice has odds of about 1 to 7, and is to sit near zero.
  return Math.tanh((logOdds + 2) / 6);
}

/** The mean of every network over as many evenly spread windows as cover the utterance. */
async function classify(networks: Classifier[], power: Float32Array): Promise<Float32Array> {
  const frames = power.length / MEL_BANDS;
  const windows = Math.ceil(frames / NETWORK_FRAMES);
  const answers: Float32Array[] = [];
  for (let window = 0; window < windows; window++) {
    const firstFrame = window && Math.floor((window * (frames - NETWORK_FRAMES)) / (windows - 1));
    const input = voiceInput(power.subarray(firstFrame * MEL_BANDS));
    for (const network of networks) answers.push(await network(input));
  }
  return meanVector(answers);
}
