// Runs one scenario once for each fault that it can meet, and collects the breaches of the rule.
import { sandbox } from "../support/sandbox.ts";
import { fingerprintDisk, restoreSnapshot, takeSnapshot } from "./disk.ts";
import { HIDDEN_TOOLS } from "./follow-ups.ts";
import { checkMessages, checkRecovery } from "./rule.ts";
import { listFaults, runScenario } from "./runner.ts";
import { addServers, mustRun } from "./set-up.ts";
import { findDifferences, readState } from "./state.ts";

/** One fault as a report names it, such as "kill 12". The others are then skipped. */
const ONLY_FAULT = process.env.TEST_FAULT;

const nameFault = ({ kind, at }) => `${kind} ${at}`;

/** Makes the earlier change, and runs the command once with no fault. */
async function prepare(box, scenario) {
  const original = readState(box, scenario);

  await mustRun(box, ["expose", "earlier", "hidden", HIDDEN_TOOLS]);
  for (const words of scenario.runFirst ?? []) await mustRun(box, words);

  const before = readState(box, scenario);
  const snapshot = takeSnapshot(box);

  restoreSnapshot(box, snapshot);
  const cleanRun = await runScenario(box, scenario);
  const after = readState(box, scenario);

  if (cleanRun.code !== 0) throw new Error(`It fails with no fault: ${cleanRun.stderr}`);
  if (cleanRun.operations.length === 0) throw new Error("The preload saw no file operation");
  if (findDifferences(before, after).length === 0) throw new Error("It changes nothing");
  scenario.checkResult?.(after);

  return { states: { original, before, after }, snapshot, cleanRun };
}

/** Many faults leave the same files behind, and each such result needs only one check. */
function createRecoveryChecker(box, scenario, states) {
  const checked = new Map();

  return async () => {
    const key = fingerprintDisk(box) + JSON.stringify(readState(box, scenario));
    if (checked.has(key)) return { ...checked.get(key), problems: [] };

    checked.set(key, await checkRecovery(box, scenario, states));

    return checked.get(key);
  };
}

async function tryEveryFault(box, scenario) {
  const { states, snapshot, cleanRun } = await prepare(box, scenario);
  const successLine = cleanRun.stdout.trim().split("\n").at(-1);
  const recover = createRecoveryChecker(box, scenario, states);

  const cleanRecovery = await recover();
  const breaches = cleanRecovery.problems.map((problem) => `no fault: ${problem}`);

  for (const fault of listFaults(cleanRun.operations, scenario)) {
    if (ONLY_FAULT && ONLY_FAULT !== nameFault(fault)) continue;

    restoreSnapshot(box, snapshot);
    const run = await runScenario(box, scenario, fault);
    const operation = run.operations[fault.at - 1];
    if (!operation) throw new Error(`The run never reached "${nameFault(fault)}": ${run.stderr}`);

    const recovery = await recover();
    const problems = [...recovery.problems, checkMessages(fault, run, recovery, successLine)];
    const label = `${nameFault(fault)} (${operation.name} ${operation.file})`;

    for (const problem of problems) if (problem) breaches.push(`${label}: ${problem}`);
  }

  return breaches;
}

export async function findBreaches(scenario) {
  using box = sandbox();

  box.trust();
  addServers(box, { earlier: { command: "earlier" } });
  using _server = await scenario.setUp?.(box);

  const breaches = await tryEveryFault(box, scenario);

  return breaches.map((breach) => breach.replaceAll(`${box.root}/`, ""));
}
