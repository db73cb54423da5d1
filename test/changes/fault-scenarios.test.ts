// The fault harness is slow and has its own command. This quick test keeps its table complete.
import { expect, test } from "vitest";
import { createProgram } from "../../src/hosts/cli/program.ts";
import { SCENARIOS } from "../faults/scenarios.ts";

const CONNECTS_TO_SERVERS =
  "It connects to servers, which writes caches and logs, and may renew a sign-in.";

/** The commands that make no change to config, trust, keys or another client's file, and why. */
const WITHOUT_SCENARIO = {
  list: CONNECTS_TO_SERVERS,
  tools: CONNECTS_TO_SERVERS,
  call: CONNECTS_TO_SERVERS,
  "resource list": CONNECTS_TO_SERVERS,
  "resource read": CONNECTS_TO_SERVERS,
  "prompt list": CONNECTS_TO_SERVERS,
  "prompt get": CONNECTS_TO_SERVERS,
  "skill list": CONNECTS_TO_SERVERS,
  "skill show": CONNECTS_TO_SERVERS,
  "session run": CONNECTS_TO_SERVERS,
  "session list": "It only reads.",
  "session end": "It deletes only the session's record.",
  "profile list": "It only reads.",
  "completion bash": "It only prints.",
  "completion zsh": "It only prints.",
  "completion fish": "It only prints.",
  "completion words": "It only reads.",
  try: "It opens the manager, which saves a server as `add` does.",
  explain: CONNECTS_TO_SERVERS,
  doctor: CONNECTS_TO_SERVERS,
  serve: `${CONNECTS_TO_SERVERS} With --http it also makes its own token, which it can make again.`,
  usage: "With --clear it empties only the record of calls.",
  logs: "It only reads.",
  export: "It only reads.",
  search: "It writes only the registry's cache.",
  outdated: "It writes only the registry's cache.",
  "secret list": "It only reads.",
};

function listCommands(parent) {
  return parent.commands.flatMap((command) => {
    if (command.commands.length === 0) return [command.name()];

    return listCommands(command).map((subcommand) => `${command.name()} ${subcommand}`);
  });
}

function hasScenario(command) {
  return Object.values(SCENARIOS).some(({ words }) =>
    `${words.join(" ")} `.startsWith(`${command} `),
  );
}

test("each command has a scenario in test/faults/scenarios.ts, or a reason to have none", () => {
  const commands = listCommands(createProgram(() => Promise.reject()));

  const withoutScenario = commands.filter((command) => !hasScenario(command));

  expect(withoutScenario.sort()).toEqual(Object.keys(WITHOUT_SCENARIO).sort());
});
