import { range } from "d3-array";
import { drawFaces } from "../../provisioning/simulation/face.ts";
import { pulseWave } from "../../provisioning/simulation/pulse.ts";
import { seededRandom } from "../../shared/random.ts";

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export function pulseSamples({ seconds, bpm = 72, rateHz = 100, jitterMs = 0, seed = 1 }) {
  const timesS = range(seconds * rateHz).map((i) => i / rateHz);
  return { timesS, values: timesS.map(pulseWave(bpm, jitterMs, seededRandom(seed))) };
}

export function pulseCsv(options) {
  const { timesS, values } = pulseSamples(options);
  return `time,ppg\n${timesS.map((timeS, i) => `${timeS},${values[i].toFixed(2)}\n`).join("")}`;
}

export const portrait = (smile, centreX = 160) => drawFaces([{ centreX, centreY: 120, radius: 42, smile }]);
/** Nobody alive keeps quite still. */
export const swayAt = (atS) => 4 * Math.sin(3 * atS);
export const twoFaces = (atS = 0) =>
  drawFaces([85, 235].map((x) => ({ centreX: x + swayAt(atS), centreY: 120, radius: 40, smile: 1 })));
export const emptyRoom = () => drawFaces([]);

/** Five frames a second, from a function of time. */
export const frames = (seconds, pictureAt) =>
  range(5 * seconds).map((i) => ({ startS: i / 5, endS: (i + 1) / 5, picture: pictureAt(i / 5) }));

/** What perception makes of a minute with a face and a pulse, and no microphone. */
export function minuteAt(index, { valence = 0.3, bpm = 70 } = {}) {
  return {
    startS: 60 * index,
    durationS: 60,
    face: {
      seconds: 60,
      usableSeconds: 60,
      gap: null,
      expressed: { valence, arousal: 0 },
      frames: 300,
      movement: 0.1,
      headMovement: 0.05,
      quality: 1,
      scene: { brightness: 0.5, centreX: 0.5, centreY: 0.5, size: 0.2 },
    },
    voice: {
      seconds: 0,
      usableSeconds: 0,
      quality: null,
      pitchRangeSemitones: null,
      syllablesPerSecond: null,
      pauseShare: null,
      gap: "no-sensor",
      expressed: null,
      pitchHz: null,
      levelDbfs: null,
    },
    pulse: { seconds: 60, gap: null, bpm, rmssdMs: 30, sdnnMs: 40, quality: 0.95, motionG: null },
  };
}
