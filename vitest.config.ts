import { defineConfig } from "vitest/config";

const project = (name: string, folders: string[], testTimeout: number) => ({
  test: {
    name,
    include: folders.map((folder) => `test/${folder}/*.test.ts`),
    setupFiles: ["test/support/setup.ts"],
    testTimeout,
    hookTimeout: 60_000,
    expect: { requireAssertions: true },
  },
});

export default defineConfig({
  test: {
    // Most tests wait for other processes, so one worker a core leaves none idle.
    maxWorkers: "100%",
    projects: [
      project("quick", ["unit", "scenario"], 90_000),
      project("system", ["system"], 240_000),
      project("long", ["long"], 1_800_000),
    ],
  },
});
