import { extent, mean, median } from "d3-array";
import { signed } from "../../shared/numbers.ts";
import type { Analysis, FaceAnalysis, PulseAnalysis, VoiceAnalysis } from "./analyze.ts";

export function describeAnalysis({ file, face, voice, pulse }: Analysis): string {
  const parts = {
    Face: face && describeFace(face),
    Voice: voice && describeVoice(voice),
    Pulse: pulse && describePulse(pulse),
  };
  const lines = Object.entries(parts).flatMap(([name, part = []]) =>
    part.map((line, i) => `  ${(i ? "" : name).padEnd(6)} ${line}`),
  );
  return `${[file, ...lines].join("\n")}\n`;
}

function describeFace({ faces, expression, ...place }: FaceAnalysis): string[] {
  if (!expression) return ["no observation: no face found"];
  return [
    `${faces === 1 ? "1 face, which" : `${faces} faces; the largest`} looks like ${likeliest(expression)}`,
    expressed(place),
  ];
}

function describeVoice({ speechSeconds, emotion, pitchHz, levelDbfs, ...place }: VoiceAnalysis): string[] {
  if (!emotion) return ["no observation: no speech heard"];
  return [
    `${speechSeconds.toFixed(1)} s of speech, which sounds like ${likeliest(emotion)}`,
    expressed(place),
    `${pitchHz === null ? "no pitch" : `pitch ${pitchHz.toFixed(0)} Hz`}, level ${levelDbfs?.toFixed(0)} dBFS`,
  ];
}

function describePulse({ beats, heartRate, variability }: PulseAnalysis): string[] {
  const rates = heartRate.flatMap(({ bpm }) => bpm ?? []);
  if (rates.length === 0) return ["no observation: no steady pulse found"];
  const [lowest, highest] = extent(rates).map((bpm) => bpm?.toFixed(0));
  const rmssdMs = median(variability, (minute) => minute.rmssdMs);
  return [
    `${mean(rates)?.toFixed(1)} bpm (${lowest} to ${highest}), from ${beats.length} beats`,
    rmssdMs === undefined
      ? "too few clean beats for variability"
      : `RMSSD ${rmssdMs.toFixed(0)} ms in the median minute`,
    `good signal in ${rates.length} of ${heartRate.length} ten-second windows`,
  ];
}

function likeliest(shares: Record<string, number>): string {
  const top = Object.entries(shares)
    .sort(([, a], [, b]) => b - a)
    .slice(0, 3);
  return top
    .filter(([, share]) => share >= 0.02)
    .map(([name, share]) => `${name} ${Math.round(100 * share)}%`)
    .join(", ");
}

function expressed({ valence, arousal }: Pick<FaceAnalysis, "valence" | "arousal">): string {
  return `expressed valence ${signed(valence ?? 0)}, arousal ${signed(arousal ?? 0)}`;
}
