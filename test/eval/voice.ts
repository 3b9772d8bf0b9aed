import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { group, least, min } from "d3-array";
import { analyzeVoice } from "../../device/analyze/analyze.ts";
import { VOICE_EMOTIONS } from "../../device/perception/emotions.ts";
import { Models } from "../../device/perception/models.ts";
import { perceiveVoice } from "../../device/perception/voice/perceive.ts";
import { trackPitch } from "../../device/perception/voice/prosody.ts";
import { openRecording } from "../../device/sensors/recordings.ts";
import { readTable } from "../../device/training/datasets/table.ts";
import { readClips } from "../../device/training/datasets/voices.ts";
import { collect } from "../support/signals.ts";
import { areaUnderCurve, likeliest, meanRecall, percentOf, recalls } from "./scores.ts";

export async function evaluateVoice(dataDir) {
  const clipsOf = (corpus) => collect(readClips(dataDir, corpus, "val"));
  const actors = await clipsOf("cremad");
  const [int8, float] = [await listen(actors), await listen(actors, "float")];
  const [german, unseenCorpus, noise] = [
    await listen(await clipsOf("emodb")),
    await listen(await clipsOf("ravdess")),
    await listen(await clipsOf("noise")),
  ];
  const sixWay = (answers) => meanRecall(answers, VOICE_EMOTIONS);
  const heard = (answers) => percentOf(answers, ({ answer }) => answer !== null);
  const arousals = (...labels) =>
    unseenCorpus.filter(({ label }) => labels.includes(label)).map(({ arousal }) => arousal ?? 0);
  return [
    {
      name: `CREMA-D, unseen speakers (${actors.length} clips): mean recall, %`,
      value: sixWay(int8),
      atLeast: 62,
      baseline: `eGeMAPS 54; ${recalls(int8, VOICE_EMOTIONS)}`,
    },
    ...["sex", "race"].flatMap((trait) =>
      [...group(int8, (answer) => answer[trait])].map(([name, own]) => ({
        name: `  ${name} (${new Set(own.map(({ speaker }) => speaker)).size} speakers), %`,
        value: sixWay(own),
      })),
    ),
    { name: "  int8 less float, points", value: sixWay(int8) - sixWay(float), atLeast: -1, atMost: 1 },
    { name: "EmoDB, unseen speakers: mean recall, %", value: sixWay(german), baseline: "chance 16.7" },
    {
      name: "RAVDESS, a corpus never trained on: mean recall, %",
      value: sixWay(unseenCorpus),
      baseline: "chance 16.7",
    },
    {
      name: "  arousal: anger and happiness against sadness and neutral, AUC",
      value: areaUnderCurve(arousals("anger", "happiness"), arousals("sadness", "neutral")),
      atLeast: 0.74,
      baseline: "chance 0.5",
    },
    {
      name: "Speech gate: CREMA-D clips heard, for the worst emotion, %",
      value: min(group(int8, ({ label }) => label).values(), heard),
      atLeast: 95,
    },
    { name: `  noise clips (${noise.length}) taken for speech, %`, value: heard(noise), atMost: 15 },
    {
      name: "Pitch within 20% of Praat, on frames both call voiced, %",
      value: await pitchAgreement(dataDir, "val"),
      atLeast: 92,
    },
  ];
}

async function listen(clips, format = "int8") {
  const models = new Models(format);
  const answers = [];
  for (const { samples, ...clip } of clips) {
    const { emotion, arousal } = await analyzeVoice(perceiveVoice([samples], models));
    answers.push({ ...clip, answer: likeliest(emotion), arousal });
  }
  return answers;
}

export async function pitchAgreement(dataDir, split) {
  const folder = mkdtempSync(join(tmpdir(), "insula-pitch-"));
  execFileSync("tar", ["xf", join(dataDir, "voice/pitch.tar"), "-C", folder]);
  const praat = group(readTable(join(dataDir, "voice/pitch_f0.csv")), ({ file }) => file);
  const ratios = [];
  for (const { file } of readTable(join(dataDir, "voice/pitch.csv")).filter((row) => row.split === split)) {
    const chunks = await collect((await openRecording(join(folder, file))).microphone.samples);
    for (const { atS, hz } of trackPitch(Float32Array.from(chunks.flatMap((chunk) => [...chunk])))) {
      const referenceHz = Number(least(praat.get(file), ({ time_s }) => Math.abs(time_s - atS)).f0_hz);
      if (referenceHz > 0) ratios.push(hz / referenceHz);
    }
  }
  rmSync(folder, { recursive: true });
  return percentOf(ratios, (ratio) => Math.abs(ratio - 1) <= 0.2);
}
