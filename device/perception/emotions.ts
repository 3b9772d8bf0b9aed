/** In the order of the face network's outputs. */
export const EXPRESSIONS = [
  "neutral",
  "happiness",
  "surprise",
  "sadness",
  "anger",
  "disgust",
  "fear",
  "contempt",
] as const;

/** In the order of the voice network's outputs. */
export const VOICE_EMOTIONS = ["neutral", "happiness", "sadness", "anger", "disgust", "fear"] as const;

export type Expression = (typeof EXPRESSIONS)[number];
export type VoiceEmotion = (typeof VOICE_EMOTIONS)[number];

/** What a face or voice shows, from -1 to 1. Not what the person feels. */
export interface Expressed {
  valence: number;
  arousal: number;
}

/** Our own placing on the circumplex: the training data has no valence or arousal ratings. */
const PLACES: Record<Expression, Expressed> = {
  neutral: { valence: 0, arousal: 0 },
  happiness: { valence: 0.8, arousal: 0.5 },
  surprise: { valence: 0.1, arousal: 0.7 },
  sadness: { valence: -0.7, arousal: -0.4 },
  anger: { valence: -0.6, arousal: 0.8 },
  disgust: { valence: -0.6, arousal: 0.2 },
  fear: { valence: -0.6, arousal: 0.6 },
  contempt: { valence: -0.4, arousal: 0.1 },
};

/** A weighted mean of class probabilities, in constant memory. */
export class EmotionMix<Name extends Expression> {
  readonly #names: readonly Name[];
  readonly #sums: Float64Array;
  #weight = 0;

  constructor(names: readonly Name[]) {
    this.#names = names;
    this.#sums = new Float64Array(names.length);
  }

  get weight(): number {
    return this.#weight;
  }

  add(probabilities: Float32Array, weight: number): void {
    for (let i = 0; i < this.#sums.length; i++) this.#sums[i] += weight * probabilities[i];
    this.#weight += weight;
  }

  shares(): Record<Name, number> | null {
    if (this.#weight === 0) return null;
    return Object.fromEntries(this.#names.map((name, i) => [name, this.#sums[i] / this.#weight])) as Record<
      Name,
      number
    >;
  }

  expressed(): Expressed | null {
    const shares = this.shares();
    if (!shares) return null;
    const along = (axis: keyof Expressed) =>
      this.#names.reduce((sum, name) => sum + shares[name] * PLACES[name][axis], 0);
    return { valence: along("valence"), arousal: along("arousal") };
  }
}
