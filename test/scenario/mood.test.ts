import { readFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "d3-array";
import sharp from "sharp";
import { expect, test } from "vitest";
import { DAY_MS } from "../../shared/time.ts";
import { expectOneClearLine, insula, jsonLines } from "../support/cli.ts";
import { tempFile, tempFolder } from "../support/files.ts";

/** Forty days that turn bad on the thirtieth. */
function diary({ person = "a", spell = (valence) => valence } = {}) {
  const rows = range(120).map((i) => {
    const time = new Date(Date.UTC(2024, 0, 1) + (i * DAY_MS) / 3).toISOString();
    return `${person},${time},${spell((i < 90 ? 0.5 : -0.5) + ((i % 5) - 2) / 8)}\n`;
  });
  return tempFile("diary.csv", `person,time,valence\n${rows.join("")}`);
}

test("the account names a fall, and the plot is a picture in which a name stays text", async () => {
  const plot = join(tempFolder(), "mood.svg");
  const { stdout } = await insula(["mood", diary({ person: "<b>&" }), "--plot", plot]);
  expect(stdout).toMatch(/Mood at the end +-0\.[45]\d/);
  expect(stdout).toMatch(/Since 2024-01-26 +Lower \(-[01]\.\d\d\)/);
  expect(readFileSync(plot, "utf8")).not.toContain("<b>");
  expect(await sharp(plot).metadata()).toMatchObject({ width: 900, height: 250 });
});

test("another scale is refused until it is named, and then gives the same answers", async () => {
  const likert = diary({ spell: (valence) => 4 + 3 * valence });
  expectOneClearLine(
    await insula(["mood", likert]),
    /line 2 has valence 4.75, outside the scale from -1 to 1.*--scale/,
  );
  const [plain, scaled] = [
    await insula(["mood", diary(), "--json"]),
    await insula(["mood", likert, "--json", "--scale", "1..7"]),
  ];
  expect(jsonLines(scaled.stdout)).toEqual(jsonLines(plain.stdout));
});

test.each([
  [["--scale", "7..1"], /not a scale/],
  [["--person", "b"], /no reports from "b"/],
  [["--plot", "diary.csv"], /does not end in \.svg/],
  [["--plot", "no/such/folder/mood.svg"], /cannot be written/],
])("%j is refused by name", async (flags, message) => {
  expectOneClearLine(await insula(["mood", diary(), ...flags]), message);
});
