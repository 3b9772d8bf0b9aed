// Follows a made-up diary through a good fortnight and a low one:  npx tsx diary.ts
import { moodOf, newMind, restoreMind, takeReport } from "insula";

const DAY_MS = 86_400_000;
let saved = JSON.stringify(newMind());

for (let day = 1; day <= 28; day++) {
  const when = { utcMs: Date.UTC(2027, 0, 1, 12) + day * DAY_MS, zone: "Europe/Madrid" };
  const valence = (day <= 14 ? 0.4 : -0.3) + 0.15 * Math.sin(2 * day);
  const { mind } = takeReport(restoreMind(JSON.parse(saved)), { valence }, when);
  saved = JSON.stringify(mind);

  const { mean, sd } = moodOf(mind, when).valence;
  if (day % 7 === 0) console.log(`Day ${day}: mood ${mean.toFixed(2)} ± ${sd.toFixed(2)}`);
}
