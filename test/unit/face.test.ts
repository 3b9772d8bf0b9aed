import { maxIndex } from "d3-array";
import { expect, test } from "vitest";
import { EXPRESSIONS } from "../../device/perception/emotions.ts";
import { detectFaces } from "../../device/perception/face/detect.ts";
import { alignFace } from "../../device/perception/face/expression.ts";
import { perceiveFaces, seeCropped, seePicture } from "../../device/perception/face/perceive.ts";
import { sampleSquare } from "../../device/perception/face/picture.ts";
import { Models } from "../../device/perception/models.ts";
import { drawFaces } from "../../provisioning/simulation/face.ts";
import { collect, emptyRoom, frames, portrait, twoFaces } from "../support/signals.ts";

const models = new Models();
const see = (picture, using = models) => seePicture(picture, using);
const named = ({ expression }) => expression && EXPRESSIONS[maxIndex(expression)];

test("a smile and a straight face are told apart, in int8 as in float", async () => {
  for (const [smile, name] of [
    [1, "happiness"],
    [0, "neutral"],
  ]) {
    const [int8, float] = [await see(portrait(smile)), await see(portrait(smile), new Models("float"))];
    expect(named(int8)).toBe(name);
    for (const [i, share] of int8.expression.entries()) expect(share).toBeCloseTo(float.expression[i], 1);
  }
});

test("a tilted head is found and turned upright", async () => {
  const turned = sampleSquare(portrait(1), { centreX: 160, centreY: 120, side: 240, turnRad: 0.35 }, 240);
  const [face] = await detectFaces(await models.session("detector"), {
    width: 240,
    height: 240,
    pixels: new Uint8Array(turned),
  });
  expect(Math.abs(alignFace(face).turnRad + 0.35)).toBeLessThan(0.1);
});

test("a visitor who steps in beside a followed face is counted within two seconds", async () => {
  const alone = drawFaces([{ centreX: 85, centreY: 120, radius: 40, smile: 1 }]);
  const seen = await collect(
    perceiveFaces(
      frames(3, (atS) => (atS === 0 ? alone : twoFaces())),
      models,
    ),
  );
  expect([seen[0].faces, seen[10].faces, seen[14].faces]).toEqual([1, 2, 2]);
});

test("faces are counted, and no face gives no expression", async () => {
  expect((await see(twoFaces())).faces).toBe(2);
  expect(await see(emptyRoom())).toMatchObject({ faces: 0, expression: null });
  const blank = { width: 48, height: 48, pixels: new Uint8Array(48 * 48).fill(128) };
  expect(await seeCropped(blank, models)).toMatchObject({ faces: 0, expression: null });
});

test("between detections, a face that changes, jumps or leaves is noticed in the very next frame", async () => {
  const pictures = [portrait(0), portrait(1), portrait(1, 80), emptyRoom(), portrait(0)];
  const seen = await collect(
    perceiveFaces(
      frames(1, (atS) => pictures[Math.round(5 * atS)]),
      models,
    ),
  );
  expect(seen.map(named)).toEqual(["neutral", "happiness", "happiness", null, "neutral"]);
});
