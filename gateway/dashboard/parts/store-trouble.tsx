import { useEffect, useState } from "preact/hooks";
import { Problem } from "./bits.tsx";

const REFRESH_MS = 15_000;

/** Asked outside the API, which shows nothing while it cannot write its audit log. */
export function StoreTrouble() {
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    const look = () =>
      fetch("/healthz")
        .then((response) => response.json())
        .then(
          (health) => setProblem(health.problem),
          () => setProblem(undefined),
        );
    look();
    const timer = setInterval(() => document.hidden || look(), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <Problem
      text={problem && `${problem}, so nothing new is arriving. Devices keep their records. Tell your technician.`}
    />
  );
}
