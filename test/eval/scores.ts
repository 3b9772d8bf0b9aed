import { greatest, groups, max, mean, sum } from "d3-array";

/** Null when there was no observation, which then counts as a wrong answer. */
export const likeliest = (shares) => shares && greatest(Object.keys(shares), (name) => shares[name]);

export const percentOf = (items, holds) => 100 * mean(items, (item) => Number(holds(item)));

export const accuracy = (answers) => percentOf(answers, ({ label, answer }) => label === answer);

export const recall = (answers, name) => accuracy(answers.filter(({ label }) => label === name));

export const meanRecall = (answers, names) => mean(names, (name) => recall(answers, name));

export const recalls = (answers, names) =>
  names.map((name) => `${name} ${recall(answers, name).toFixed(0)}`).join(", ");

/** The chance that a value from `high` is above one from `low`. */
export const areaUnderCurve = (high, low) => mean(high, (a) => mean(low, (b) => (1 + Math.sign(a - b)) / 2));

/** What `analyze` said of a labelled item, from its shares of each emotion. */
export const answerOf = (shares) => ({ answer: likeliest(shares), confidence: shares && max(Object.values(shares)) });

/** Expected calibration error: in ten bins, how far the likeliest class's probability is from how often it is right. */
export function calibrationError(answers) {
  const given = answers.filter(({ answer }) => answer);
  const bins = groups(given, ({ confidence }) => Math.floor(9.999 * confidence));
  return (
    sum(bins, ([, own]) => own.length * Math.abs(accuracy(own) - 100 * mean(own, ({ confidence }) => confidence))) /
    given.length
  );
}
