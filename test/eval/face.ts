import { join } from "node:path";
import { groups, maxIndex } from "d3-array";
import { analyzeFile } from "../../device/analyze/analyze.ts";
import { EXPRESSIONS } from "../../device/perception/emotions.ts";
import { seeCropped } from "../../device/perception/face/perceive.ts";
import { Models } from "../../device/perception/models.ts";
import { readFerPlus } from "../../device/training/datasets/faces.ts";
import { readTable } from "../../device/training/datasets/table.ts";
import { accuracy, likeliest, meanRecall, percentOf, recalls } from "./scores.ts";

const SEVEN = EXPRESSIONS.filter((name) => name !== "contempt");

export async function evaluateFace(dataDir) {
  const faces = readFerPlus(dataDir, "val").filter(({ majority }) => majority);
  const [int8, float] = [await classify(faces, "int8"), await classify(faces, "float")];
  const portraits = await classifyPortraits(join(dataDir, "face/portraits"));
  const smiles = portraits.filter(({ label }) => label === "happiness");
  const byEthnicity = groups(smiles, ({ ethnicity }) => ethnicity || "not given").map(
    ([name, own]) => `${name} ${own.filter(({ answer }) => answer === "happiness").length} of ${own.length}`,
  );
  return [
    {
      name: `FER+ validation (${faces.length} crops): accuracy, %`,
      value: accuracy(int8),
      atLeast: 84,
      baseline: "face-api 69.9",
    },
    {
      name: "  mean recall over seven classes, %",
      value: meanRecall(int8, SEVEN),
      atLeast: 70,
      baseline: `face-api 72.6; ${recalls(int8, EXPRESSIONS)}`,
    },
    { name: "  int8 less float, points of accuracy", value: accuracy(int8) - accuracy(float), atLeast: -1, atMost: 1 },
    {
      name: `Whole portraits (${portraits.length}): exactly one face found, %`,
      value: percentOf(portraits, ({ faces }) => faces === 1),
      atLeast: 99,
    },
    { name: "  neutral or smiling named rightly among eight classes, %", value: accuracy(portraits), atLeast: 82 },
    { name: "  smiles named, %", value: accuracy(smiles), baseline: byEthnicity.join(", ") },
  ];
}

async function classify(faces, format) {
  const models = new Models(format);
  const answers = [];
  for (const { picture, majority } of faces) {
    const { expression } = await seeCropped(picture, models);
    answers.push({ label: majority, answer: expression && EXPRESSIONS[maxIndex(expression)] });
  }
  return answers;
}

async function classifyPortraits(folder) {
  const models = new Models();
  const answers = [];
  for (const { file, expression, ethnicity } of readTable(join(folder, "photos.csv"))) {
    const { face } = await analyzeFile(join(folder, file), models);
    answers.push({
      faces: face.faces,
      ethnicity,
      label: expression === "smiling" ? "happiness" : "neutral",
      answer: likeliest(face.expression),
    });
  }
  return answers;
}
