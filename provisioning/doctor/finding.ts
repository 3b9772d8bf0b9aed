/** `warn` still works, if less well. With a `fail` the device could not do its job. */
export type Verdict = "ok" | "warn" | "fail" | "none";

export interface Finding {
  check: string;
  verdict: Verdict;
  found: string;
  nextStep?: string;
}

/** Makes the findings of one check. */
export const about =
  (check: string) =>
  (verdict: Verdict, found: string, nextStep?: string): Finding => ({
    check,
    verdict,
    found,
    nextStep,
  });
