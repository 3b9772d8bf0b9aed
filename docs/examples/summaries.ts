// Makes a summary of each minute of a pulse recording, as a device would:  npx tsx summaries.ts FILE
import { newMind, perceive, takeMinute } from "insula";

const startMs = Date.parse("2027-01-04T09:00:00Z");
let mind = newMind();

for await (const minute of perceive({ pulse: process.argv[2] })) {
  const step = takeMinute(mind, minute, { utcMs: startMs + 1000 * minute.startS, zone: "UTC" });
  mind = step.mind;

  const { heartRateBpm, arousal, arousalSd } = step.summary;
  console.log(`Minute ${minute.startS / 60}: ${heartRateBpm} bpm, arousal ${arousal} ± ${arousalSd}`);
}
