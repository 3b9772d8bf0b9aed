import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

/** temporal gives its licence in an older form, and nanotimer gives none, which the manual says. */
const UNSTATED = { "node_modules/temporal": "MIT", "node_modules/nanotimer": "nanotimer" };

test("the manual lists a licence for all that npm installs beside the package", () => {
  const listed = readFileSync("docs/install.md", "utf8").split("What npm installs")[1];
  const installed = Object.entries(JSON.parse(readFileSync("package-lock.json", "utf8")).packages).filter(
    ([, { dev, peer }]) => !dev && !peer,
  );
  const isListed = (licence) =>
    licence
      .replace(/[()]/g, "")
      .split(" OR ")
      .some((choice) => choice.split(" AND ").every((name) => listed.split(/[\s,]+|\.\s/).includes(name)));
  expect(installed.length).toBeGreaterThan(100);
  expect(installed.filter(([path, { license }]) => !isListed(license ?? UNSTATED[path] ?? "none"))).toEqual([]);
});
