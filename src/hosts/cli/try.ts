// The command `try`, which opens the manager on one server that is in no file.

import { ALL_SERVERS_PROFILE } from "../../config/profile.ts";
import type { RegisteredServer } from "../../config/registered.ts";
import { TRIAL_ORIGIN } from "../../config/sources.ts";
import { reviewEntry } from "../../features/add/add-servers.ts";
import { anchorPaths } from "../../features/add/anchor-paths.ts";
import { parseAddArguments } from "../../features/add/paste/add-arguments.ts";
import { guessName } from "../../features/add/paste/guess-name.ts";
import type { Manager } from "../../runtime/manager.ts";
import { findUnusedName } from "../../shared/naming.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { getCommandKey } from "../tui/commands.ts";
import { type Mount, openManager } from "./interactive.ts";
import type { GlobalOptions } from "./run.ts";

const USAGE =
  "Use: try -- COMMAND [ARGS…], or try --url URL. It takes the flags of `add` that describe a server.";

export async function tryServer(
  words: string[],
  options: GlobalOptions,
  mount: Mount,
): Promise<void> {
  if (words.length === 0) throw new UsageFailure("No server is given", USAGE);

  const { entry: typed, flags } = parseAddArguments(["trial", ...words]);
  if (flags.local || flags.replace || flags["dry-run"])
    throw new UsageFailure(
      "try saves nothing, so it takes no --local, --replace or --dry-run",
      USAGE,
    );
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new Failure(
      "try opens the manager, which needs a terminal",
      "Run the command in a terminal, with no pipe or redirection.",
    );

  let trial: RegisteredServer | undefined;

  const prepare = (manager: Manager): void => {
    // With the name of a saved server, it would get that server's rules and history.
    const taken = [...manager.servers(), ...manager.store.getState().projectEntries].map(
      ({ name }) => name,
    );
    const name = findUnusedName(guessName(typed), taken);

    // The user has just named these files, so they run although their folder may not be trusted.
    const { entry } = anchorPaths(
      typed,
      manager.places.cwd,
      manager.store.getState().trust.trusted,
    );

    reviewEntry({ name, entry }, manager.targets.user);
    trial = { name, config: entry, extensionPath: TRIAL_ORIGIN };
    manager.reload();
  };

  await openManager({ ...options, profile: ALL_SERVERS_PROFILE }, mount, {
    prepare,
    message: `This server is not saved. Press ${getCommandKey("save-trial")} to add it to your own mcp.json.`,
    host: {
      registered: () => (trial ? [trial] : []),
      omits: ({ name }) => trial !== undefined && name !== trial.name,
    },
  });
}
