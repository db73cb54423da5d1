// The rule: whatever stops a command, the user is left with all of the change or none of it,
// the message says which, and `undo` then does what it says.
import { findLeftovers } from "./disk.ts";
import { undoable } from "./follow-ups.ts";
import { describeMix, findDifferences, measureEffect, readState } from "./state.ts";

const NOTHING_CHANGED = "Nothing was changed";
const INTERRUPTED = "was interrupted";

function quoteOutput({ code, stdout, stderr }) {
  return `(exit ${code}: ${`${stdout} ${stderr}`.replace(/\s+/g, " ").trim()})`;
}

async function checkFollowUp(box, scenario, { command, state, code, says }) {
  const result = await box.cli(command);
  const differences = findDifferences(readState(box, scenario), state);
  const output = quoteOutput(result);

  if (differences.length > 0) return `${command} left a wrong ${differences.join(", ")} ${output}`;
  if (code !== undefined && result.code !== code) return `${command} must exit ${code} ${output}`;
  if (says && !output.includes(says)) return `${command} must say "${says}" ${output}`;
}

async function checkFollowUps(box, scenario, states, effect) {
  const { followUps = undoable } = scenario;

  for (const step of followUps(states)[effect]) {
    const problem = await checkFollowUp(box, scenario, step);
    if (problem) return [problem];
  }

  return [];
}

/** Starts the product again on what a run left behind, and checks the files and the history. */
export async function checkRecovery(box, scenario, states) {
  const effectOnDisk = measureEffect(readState(box, scenario), states);

  const nextStart = await box.cli("list", "--cached");
  const state = readState(box, scenario);
  const effect = measureEffect(state, states);

  const problems =
    effect === "part"
      ? [`the next start left part of the change: ${describeMix(state, states)}`]
      : await checkFollowUps(box, scenario, states, effect);

  const leftovers = findLeftovers(box);
  if (leftovers.length > 0) problems.push(`left behind: ${leftovers.join(", ")}`);

  return { effectOnDisk, nextStart, effect, problems };
}

function checkKillMessage({ effectOnDisk, nextStart }) {
  if (effectOnDisk === "part" && !nextStart.stderr.includes(INTERRUPTED))
    return `the next start must say "${INTERRUPTED}" ${quoteOutput(nextStart)}`;
}

function checkExitMessage(run, effect) {
  const saysNothingChanged = run.stderr.includes(NOTHING_CHANGED);

  if (effect === "none" && !saysNothingChanged)
    return `nothing changed, so it must say "${NOTHING_CHANGED}" ${quoteOutput(run)}`;
  if (effect !== "none" && saysNothingChanged)
    return `it did ${effect} of the change, and denies it ${quoteOutput(run)}`;
  if (effect !== "all" && run.code === 0)
    return `it did ${effect} of the change, so it must not exit 0 ${quoteOutput(run)}`;
}

function checkInterruptMessage(run, effect, successLine) {
  const saysDone = run.stdout.includes(successLine);

  if (effect === "all" && !saysDone)
    return `it did all of the change, so it must say "${successLine}" ${quoteOutput(run)}`;
  if (effect !== "all" && saysDone)
    return `it did ${effect} of the change, and reports success ${quoteOutput(run)}`;

  return checkExitMessage(run, effect);
}

/** What is wrong with the messages about a run, if anything. */
export function checkMessages({ kind }, run, recovery, successLine) {
  if (kind === "kill" || kind === "short-kill") return checkKillMessage(recovery);
  if (kind === "interrupt") return checkInterruptMessage(run, recovery.effect, successLine);

  return checkExitMessage(run, recovery.effect);
}
