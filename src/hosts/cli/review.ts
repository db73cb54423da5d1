// The commands `review`, `lock` and `doctor --locked`.
import type { ChangeSet } from "../../changes/change-set.ts";
import type { ReviewItem } from "../../config/review/items.ts";
import { type ActiveServer, isActive, isTurnedOn, type Server } from "../../config/server.ts";
import { describeLeftOut } from "../../config/state.ts";
import { planAccept } from "../../features/review/accept.ts";
import { createItemDiff, formatReview, summarizeItem } from "../../features/review/describe.ts";
import { inspectServer } from "../../features/review/inspect.ts";
import { planLock, planUnlock } from "../../features/review/lock.ts";
import { type Finding, listFindings, toFinding } from "../../features/status/doctor.ts";
import { listIdleRules, listIdleSettings } from "../../features/status/idle-rules.ts";
import { describeUntrustedProject } from "../../features/status/status.ts";
import type { Manager } from "../../runtime/manager.ts";
import {
  Failure,
  getErrorMessage,
  type Problem,
  toProblem,
  UsageFailure,
} from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { print, printJson, warn } from "./output.ts";
import { type SaveFlags, save } from "./save.ts";

interface ReviewFlags extends SaveFlags {
  accept?: boolean;
  json?: boolean;
}

/** What we knew already is still shown for a server that doesn't connect. */
async function listItems(manager: Manager, server: Server): Promise<ReviewItem[]> {
  try {
    return (await inspectServer(manager, server)).items;
  } catch (error) {
    manager.closing.throwIfAborted();
    warn(`${server.name} could not be checked. ${getErrorMessage(error)}`);
    process.exitCode = 1;

    return server.review ?? [];
  }
}

function warnOfUncheckedServers(servers: Server[]): void {
  for (const { name, hold } of servers) {
    if (hold?.kind !== "held") continue;

    warn(`${name} could not be checked. ${hold.problem.summary}. ${hold.problem.next}`);
    process.exitCode = 1;
  }
}

export async function review(
  manager: Manager,
  name: string | undefined,
  flags: ReviewFlags,
): Promise<void> {
  if (flags.accept && !name)
    throw new UsageFailure(
      "--accept is for one server",
      "Run `mcp-manager review SERVER --accept`.",
    );

  const servers = name ? [manager.server(name)] : manager.servers();
  const all = await Promise.all(
    servers.map(async (server) => ({ server, items: await listItems(manager, server) })),
  );
  const waiting = all.filter(({ items }) => items.length > 0);

  warnOfUncheckedServers(servers);

  if (flags.json)
    printJson(
      waiting.flatMap(({ server, items }) =>
        items.map((item) => ({
          server: server.name,
          cause: item.cause,
          summary: summarizeItem(item),
          diff: createItemDiff(item),
        })),
      ),
    );
  else if (waiting.length > 0)
    print(waiting.map(({ server, items }) => formatReview(server.name, items)).join("\n\n"));

  const [first] = waiting;

  if (!first) {
    if (!process.exitCode) warn("Nothing waits for a review.");
  } else if (flags.accept) {
    await save(manager, () => planAccept(manager.places, first.server, first.items), flags);
  } else {
    const example = waiting.length > 1 ? "SERVER" : quoteShellWord(first.server.name);

    warn(
      `To accept a server's changes, run \`mcp-manager review ${example} --accept\`. To decide on each change, press I in the manager.`,
    );
  }
}

function chooseServersToLock(manager: Manager, names: string[]): ActiveServer[] {
  const wanted = manager
    .servers()
    .filter((server) => !server.trusted || (isTurnedOn(server) && !server.leftOut));
  const chosen = names.length > 0 ? [...new Set(names)] : wanted.map(({ name }) => name);
  if (chosen.length === 0)
    throw new Failure("There is no server to lock", "Add one, or turn one on.");

  for (const name of chosen) manager.checkRunnable(name);

  return chosen.map((name) => manager.server(name)).filter(isActive);
}

export async function lock(
  manager: Manager,
  names: string[],
  flags: SaveFlags & { remove?: boolean },
): Promise<void> {
  if (flags.remove && names.length === 0)
    throw new UsageFailure("No server is named", "Run `mcp-manager lock --remove SERVER`.");
  if (flags.remove)
    return save(manager, () => names.flatMap((name) => planUnlock(manager.server(name))), flags);

  const planOne = (server: ActiveServer): Promise<ChangeSet> =>
    planLock(manager, server).catch((error: unknown) => {
      manager.closing.throwIfAborted();
      throw new Failure(
        `${server.name} did not connect, so nothing was locked`,
        toProblem(error).next,
        {
          cause: toProblem(error).summary,
        },
      );
    });
  const changeSet = (await Promise.all(chooseServersToLock(manager, names).map(planOne))).flat();

  await save(manager, () => changeSet, flags);
}

/** The server comes back with every tool that any client gets, so that its rules can be checked against them all. */
async function checkLock(
  manager: Manager,
  server: Server,
): Promise<{ server: Server; problems: Problem[] }> {
  const { name, state, leftOut } = server;
  const only = (summary: string, next: string) => ({ server, problems: [{ summary, next }] });

  if (leftOut && isTurnedOn(server))
    return only(
      `It was not checked, since it is ${describeLeftOut(leftOut)}`,
      "Run this with `--profile all`, and no server paused.",
    );
  if (state.kind !== "connected") return { server, problems: [] };
  if (!server.lock)
    return only("It has no lock", `Run \`mcp-manager lock ${quoteShellWord(name)}\`.`);

  try {
    const { items, catalogs } = await inspectServer(manager, server);
    const next = `\`mcp-manager review ${quoteShellWord(name)}\` shows the change.`;
    const tools = catalogs.flatMap((catalog) => catalog.tools);

    return {
      server: { ...server, listed: server.listed && { ...server.listed, tools } },
      problems: items.map((item) => ({ summary: summarizeItem(item), next })),
    };
  } catch (error) {
    return { server, problems: [toProblem(error)] };
  }
}

/** For CI: whatever differs from a lock, restricts nothing or couldn't be checked is an error. */
export async function listLockedFindings(manager: Manager): Promise<Finding[]> {
  const state = manager.store.getState();
  const checked = await Promise.all(manager.servers().map((server) => checkLock(manager, server)));
  const trustNote = describeUntrustedProject(state);

  const generalProblems = [
    ...listIdleSettings(checked.map(({ server }) => server)),
    ...(trustNote
      ? [
          {
            summary: "The project was not checked, since it is not trusted",
            next: "In CI, add --approve.",
          },
        ]
      : []),
    ...(checked.length === 0 && !trustNote
      ? [{ summary: "There is no server to check", next: "Run this in the project's folder." }]
      : []),
  ];
  const errors = [
    ...checked.flatMap(({ server, problems }) =>
      [...problems, ...listIdleRules(server)].map((problem) => toFinding("error", problem, server)),
    ),
    ...generalProblems.map((problem) => toFinding("error", problem)),
  ];

  return [...errors, ...listFindings(state, false)];
}
