// Prints what is in a picture, video, sound or pulse file:  npx tsx analyze.ts FILE
import { analyze } from "insula";

const { face, voice, pulse } = await analyze(process.argv[2]);

if (face) console.log(`Faces: ${face.faces}, showing a valence of ${face.valence}`);
if (voice) console.log(`Speech: ${voice.speechSeconds} s, at ${voice.pitchHz} Hz`);
// A window that cannot be trusted has no rate, rather than a wrong one.
for (const { startS, bpm } of pulse?.heartRate ?? []) console.log(`${startS} s: ${bpm?.toFixed(0) ?? "unknown"} bpm`);
