import type { Sound, Span } from "../../sensors/samples.ts";
import { GATE_SAMPLES, type SpeechGate } from "./gate.ts";
import { AUDIO_RATE_HZ } from "./spectrum.ts";

const FRAME_S = GATE_SAMPLES / AUDIO_RATE_HZ;
const frames = (seconds: number) => Math.round(seconds / FRAME_S);

const OPEN_ABOVE = 0.3;
const STAY_OPEN_ABOVE = 0.15;
/** Sneezes and barks fool the gate, but not for this long. */
const MIN_SPEECH_FRAMES = frames(0.5);
const MAX_PAUSE_FRAMES = frames(0.5);
const MAX_UTTERANCE_FRAMES = frames(5);
/** The gate reacts late, so the network also hears a little of what came before and after. */
const LEAD_FRAMES = frames(0.25);
const TRAIL_FRAMES = frames(0.1);
const QUIET_REPORT_FRAMES = frames(1);

/** Stretches follow each other without gaps. A quiet one has no samples. */
export interface Stretch extends Span {
  speech: Float32Array | null;
}

/** Cuts sound into utterances and the quiet between them, holding no more than one utterance. */
export async function* findUtterances(sound: AsyncIterable<Sound>, gate: SpeechGate): AsyncGenerator<Stretch> {
  const recent: Float32Array[] = [];
  let heard = 0;
  let reported = 0;
  let open: { first: number; end: number } | undefined;

  function* reportUntil(end: number, speech: Float32Array | null): Generator<Stretch> {
    if (end > reported) yield { startS: reported * FRAME_S, endS: end * FRAME_S, speech };
    reported = end;
  }
  function* close(): Generator<Stretch> {
    if (open && open.end - open.first >= MIN_SPEECH_FRAMES) {
      const oldest = heard - recent.length;
      const kept = recent.slice(Math.max(0, open.first - LEAD_FRAMES - oldest), open.end + TRAIL_FRAMES - oldest);
      yield* reportUntil(open.first, null);
      yield* reportUntil(open.end, join(kept));
    }
    open = undefined;
  }

  let samples = 0;
  let frame = new Float32Array(GATE_SAMPLES);
  for await (const chunk of sound) {
    for (let at = 0; at < chunk.length; ) {
      const part = chunk.subarray(at, at + GATE_SAMPLES - (samples % GATE_SAMPLES));
      frame.set(part, samples % GATE_SAMPLES);
      at += part.length;
      samples += part.length;
      if (samples % GATE_SAMPLES) break;

      const probability = await gate.hear(frame);
      recent.push(frame);
      frame = new Float32Array(GATE_SAMPLES);
      heard++;
      if (probability > (open ? STAY_OPEN_ABOVE : OPEN_ABOVE)) open = { first: open?.first ?? heard - 1, end: heard };
      if (open && (heard - open.end >= MAX_PAUSE_FRAMES || heard - open.first >= MAX_UTTERANCE_FRAMES)) yield* close();
      if (open) continue;
      recent.splice(0, recent.length - LEAD_FRAMES);
      if (heard - reported >= QUIET_REPORT_FRAMES) yield* reportUntil(heard, null);
    }
  }
  yield* close();
  yield* reportUntil(samples / GATE_SAMPLES, null);
}

function join(parts: Float32Array[]): Float32Array {
  const joined = new Float32Array(parts.length * GATE_SAMPLES);
  for (const [i, part] of parts.entries()) joined.set(part, i * GATE_SAMPLES);
  return joined;
}
