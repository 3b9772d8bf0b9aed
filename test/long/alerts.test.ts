import { expect, test } from "vitest";
import { simulatedFigures } from "../eval/alerts.ts";

test("through the real mind and gateway, at most 5% of unchanged people are flagged in twelve weeks", async () => {
  const figures = await simulatedFigures(400, 150, { mostFlagged: 5, leastCaught: 30 });
  console.table(figures, ["name", "value"]);
  expect(
    figures.filter(({ value, atLeast = -Infinity, atMost = Infinity }) => !(value >= atLeast && value <= atMost)),
  ).toEqual([]);
});
