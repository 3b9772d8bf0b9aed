import { EmotionMix, VOICE_EMOTIONS } from "./emotions.ts";
import type { Speech } from "./voice/perceive.ts";

/** A weighted mean that skips what is missing. */
export class Mean {
  #sum = 0;
  #weight = 0;

  add(value: number | null, weight: number): void {
    if (value === null) return;
    this.#sum += value * weight;
    this.#weight += weight;
  }

  get value(): number | null {
    return this.#weight > 0 ? this.#sum / this.#weight : null;
  }
}

/** Utterances taken together, each weighted by its seconds. */
export class SpeechTally {
  readonly emotion = new EmotionMix(VOICE_EMOTIONS);
  readonly pitchHz = new Mean();
  readonly levelDbfs = new Mean();

  get seconds(): number {
    return this.emotion.weight;
  }

  add(speech: Speech, seconds: number): void {
    this.emotion.add(speech.emotion, seconds);
    this.pitchHz.add(speech.pitchHz, seconds);
    this.levelDbfs.add(speech.levelDbfs, seconds);
  }
}
