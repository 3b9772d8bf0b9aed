import { median } from "d3-array";
import type { Sound, Span } from "../../sensors/samples.ts";
import { VOICE_EMOTIONS } from "../emotions.ts";
import type { Models } from "../models.ts";
import type { Classifier } from "../runtime.ts";
import { SpeechGate } from "./gate.ts";
import { rootMeanSquare, trackPitch } from "./prosody.ts";
import { MEL_BANDS, melPower, NETWORK_FRAMES, voiceInput } from "./spectrum.ts";
import { findUtterances } from "./utterances.ts";

export interface Speech {
  /** In the order of `VOICE_EMOTIONS`. */
  emotion: Float32Array;
  /** Null for a whisper. */
  pitchHz: number | null;
  levelDbfs: number;
}

export interface VoiceObservation extends Span {
  speech: Speech | null;
}

export async function* perceiveVoice(sound: AsyncIterable<Sound>, models: Models): AsyncGenerator<VoiceObservation> {
  const gate = new SpeechGate(await models.session("speechGate"));
  for await (const { startS, endS, speech } of findUtterances(sound, gate)) {
    yield {
      startS,
      endS,
      speech: speech && {
        emotion: await readEmotion((await models.classifiers("voice"))[0], speech),
        pitchHz: median(trackPitch(speech), ({ hz }) => hz) ?? null,
        levelDbfs: 20 * Math.log10(rootMeanSquare(speech)),
      },
    };
  }
}

/** The mean over as many evenly spread windows as cover the utterance. */
async function readEmotion(network: Classifier, speech: Float32Array): Promise<Float32Array> {
  const power = melPower(speech);
  const frames = power.length / MEL_BANDS;
  const windows = Math.ceil(frames / NETWORK_FRAMES);
  const mean = new Float32Array(VOICE_EMOTIONS.length);
  for (let window = 0; window < windows; window++) {
    const firstFrame = window && Math.floor((window * (frames - NETWORK_FRAMES)) / (windows - 1));
    const input = voiceInput(power.subarray(firstFrame * MEL_BANDS));
    const probabilities = await network(input);
    for (let i = 0; i < mean.length; i++) mean[i] += probabilities[i] / windows;
  }
  return mean;
}
