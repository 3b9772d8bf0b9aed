import { range } from "d3-array";
import { FRAMES_PER_SECOND, type Sensors } from "../../device/sensors/samples.ts";
import { seededRandom } from "../../shared/random.ts";
import { drawFaces, FRAME } from "./face.ts";
import { pulseWave } from "./pulse.ts";
import { babble, roomTone } from "./voice.ts";

const PULSE_RATE_HZ = 100;
/** Talks for two seconds of every ten. */
const TALK = { everyS: 10, forS: 2 };

export interface Sitter {
  seed: number;
  bpm: number;
  pitchHz: number;
  smileAt(atS: number): number;
}

/** `reach` resolves when a second is due: at once on a virtual clock. It ends the signals by answering false. */
export function generatedSensors(sitter: Sitter, reach: (atS: number) => Promise<boolean>): Sensors {
  async function* camera() {
    for (let frame = 0; await reach((frame + 1) / FRAMES_PER_SECOND); frame++) {
      const [startS, endS] = [frame / FRAMES_PER_SECOND, (frame + 1) / FRAMES_PER_SECOND];
      const centre = {
        centreX: FRAME.width / 2 + 12 * Math.sin(startS / 3),
        centreY: FRAME.height / 2 + 5 * Math.sin(startS / 2),
      };
      const jaw = Math.floor((startS % TALK.everyS) / TALK.forS) === 1 ? frame % 2 : 0;
      yield { startS, endS, picture: drawFaces([{ ...centre, radius: 42, jaw, smile: sitter.smileAt(startS) }]) };
    }
  }
  async function* microphone() {
    const random = seededRandom(sitter.seed);
    for (let atS = 0; await reach(atS + TALK.forS); atS += TALK.forS) {
      yield atS % TALK.everyS === TALK.forS ? babble(TALK.forS, sitter.pitchHz, random) : roomTone(TALK.forS, random);
    }
  }
  async function* pulse() {
    const wave = pulseWave(sitter.bpm, 20, seededRandom(sitter.seed + 1));
    for (let atS = 0; await reach(atS + 1); atS++) {
      const timesS = range(PULSE_RATE_HZ).map((i) => atS + i / PULSE_RATE_HZ);
      yield { timesS, values: timesS.map(wave) };
    }
  }
  return { camera: camera(), microphone: microphone(), pulse: pulse() };
}
