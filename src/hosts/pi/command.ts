import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { describeSaved } from "../../changes/describe-saved.ts";
import { ALL_SERVERS_PROFILE } from "../../config/profile.ts";
import { findEditedEntry, isActive, isTurnedOn, type Server } from "../../config/server.ts";
import { getStateWord, STATE_STYLES } from "../../config/state.ts";
import { describeProfileSwitch, formatStatusReport } from "../../features/status/status.ts";
import { explainNoSignIn } from "../../runtime/sign-ins.ts";
import type { Ask } from "../../shared/dialog.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { plural, toPrintable } from "../../shared/text.ts";
import { notify, showCommandResult } from "./notify.ts";
import type { Session } from "./session.ts";

interface Subcommand {
  help: string;
  /** Whether it can be used on this server. A subcommand without this method takes no server. */
  appliesTo?(server: Server): boolean;
  /** The values to complete, for a subcommand whose argument is not a server. */
  choices?(session: Session): string[];
  /** If the user names no server and exactly one passes this test, that server is used. */
  isLikelyTarget?(server: Server): boolean;
  /** Returns the message to show, if there is one. */
  run(
    session: Session,
    context: ExtensionCommandContext,
    name: string,
  ): Promise<string | undefined>;
}

const describeToolCount = ({ manager }: Session, name: string): string =>
  plural(manager.server(name).catalog?.tools.length ?? 0, "tool");

function createEnableSubcommand(enabled: boolean): Subcommand {
  return {
    help: `Turn a server ${enabled ? "on" : "off"}`,
    appliesTo: (server) =>
      server.trusted && server.config !== undefined && isTurnedOn(server) !== enabled,
    async run({ manager }, _context, name) {
      const [{ commit }, { Editor }, { chooseTeamFileOrOverride: chooseTarget }] =
        await Promise.all([
          import("../../changes/commit.ts"),
          import("../editor.ts"),
          import("../../features/rules/team-file.ts"),
        ]);

      const ask: Ask | undefined =
        manager.ask && (async (dialog) => manager.ask?.({ ...dialog, isInvited: true }));
      const chosen = await chooseTarget(
        manager,
        [findEditedEntry(manager.server(name)).source],
        ask,
      );
      if (!chosen) return undefined;

      const changeSet = new Editor(manager).setEnabled(name, enabled, chosen);

      return describeSaved(await commit(manager, changeSet));
    },
  };
}

/** Shows the sign-in address in a notice. Meanwhile, a dialog takes the callback address if the user pastes it. */
async function signInThroughRpc(
  { manager }: Session,
  context: ExtensionCommandContext,
  name: string,
): Promise<void> {
  const controller = new AbortController();
  const { signal } = controller;

  // `submitAddress` returns an error message if it can't use the address.
  async function askForAddress(
    submitAddress: (address: string) => string | undefined,
    title: string,
  ): Promise<void> {
    const address = await context.ui.input(title, "http://127.0.0.1:…/callback?code=…", { signal });
    if (address === undefined) return controller.abort();

    const error = submitAddress(address);
    if (error) await askForAddress(submitAddress, error);
  }

  try {
    await manager.signIns.signIn(name, {
      signal,
      onAuthorize(url, submitAddress) {
        const title = "If the browser is on another machine, paste the address it ends up at";

        notify(context, `Sign in to ${name} in your browser:\n${url}`, "info");
        askForAddress(submitAddress, title).catch(() => controller.abort());
      },
    });
  } finally {
    controller.abort();
  }
}

async function login(
  session: Session,
  context: ExtensionCommandContext,
  name: string,
): Promise<string | undefined> {
  if (context.mode === "tui") {
    const overlay = await session.loadOverlay();
    const message = await overlay.open({ kind: "sign-in", server: name });
    if (!message) return undefined;
    if (message.tone === "bad") throw new Error(message.text);

    return `${message.text} (${describeToolCount(session, name)}).`;
  }

  if (!context.hasUI)
    throw new Failure(
      "Signing in needs an interactive Pi",
      `Run \`mcp-manager login ${quoteShellWord(name)}\`.`,
    );

  await signInThroughRpc(session, context, name);

  return `Signed in to ${name} (${describeToolCount(session, name)}).`;
}

const listProfileNames = ({ manager }: Session): string[] => [
  ALL_SERVERS_PROFILE,
  ...manager.store.getState().profiles.map(({ name }) => name),
];

async function switchProfile(
  session: Session,
  context: ExtensionCommandContext,
  typedName: string,
): Promise<string | undefined> {
  const { manager } = session;
  const current = `The profile is ${manager.store.getState().profile.name}`;
  const names = listProfileNames(session);

  if (!typedName && names.length === 1)
    return `${current}. Save one with P in /mcp, or under "profiles" in mcp.json.`;
  if (!typedName && !context.hasUI) return `${current}. There are: ${names.join(", ")}.`;

  const name = typedName || (await context.ui.select(toPrintable(current), names.map(toPrintable)));
  if (name === undefined) return undefined;

  manager.setProfile(name);

  return `${describeProfileSwitch(manager.store.getState())}.`;
}

const SUBCOMMANDS: Record<string, Subcommand> = {
  login: {
    help: "Sign in to a server",
    appliesTo: (server) => !explainNoSignIn(server),
    isLikelyTarget: ({ state }) => state.kind === "needs-auth",
    run: login,
  },
  logout: {
    help: "Delete a stored sign-in",
    appliesTo: (server) => !explainNoSignIn(server),
    isLikelyTarget: ({ signedIn }) => signedIn === true,
    run: async ({ manager }, _context, name) =>
      (await manager.signIns.signOut(name))
        ? `Signed out of ${name}.`
        : `You were not signed in to ${name}.`,
  },
  reconnect: {
    help: "Start a server again",
    appliesTo: (server) => isActive(server) || server.state.kind === "waiting",
    isLikelyTarget: ({ state }) => state.kind === "failed",
    async run(session, _context, name) {
      await session.manager.restart(session.manager.server(name));
      return `Reconnected to ${name} (${describeToolCount(session, name)}).`;
    },
  },
  enable: createEnableSubcommand(true),
  disable: createEnableSubcommand(false),
  pause: {
    help: "Turn a server off for this session",
    appliesTo: isActive,
    async run({ manager }, _context, name) {
      manager.setPaused([manager.server(name).name], true);
      return `Paused ${name} for this session.`;
    },
  },
  resume: {
    help: "Turn a paused server back on",
    appliesTo: ({ state }) => state.kind === "paused",
    async run({ manager }, _context, name) {
      manager.setPaused([manager.server(name).name], false);
      return `${name} is ${STATE_STYLES[manager.server(name).state.kind].word}.`;
    },
  },
  profile: {
    help: "Switch this session's profile",
    choices: listProfileNames,
    run: switchProfile,
  },
  setup: {
    help: "Import servers from other clients",
    async run(session, context) {
      if (context.mode !== "tui")
        throw new Failure(
          "Setup needs Pi's terminal interface",
          "Run `mcp-manager import` instead.",
        );

      const overlay = await session.loadOverlay();
      await overlay.open({ kind: "setup" });
      return undefined;
    },
  },
};

const USAGE =
  "Use /mcp, /mcp setup, /mcp profile [name], or /mcp login|logout|reconnect|enable|disable|pause|resume [server].";

/** Picks the server when the user named none. Returns "" if no server is needed, and undefined if the user cancels. */
async function chooseServer(
  { manager }: Session,
  context: ExtensionCommandContext,
  word: string,
  { appliesTo, isLikelyTarget, help }: Subcommand,
): Promise<string | undefined> {
  if (!appliesTo) return "";
  if (isLikelyTarget) await manager.settled();

  const candidates = manager.servers().filter(appliesTo);
  if (candidates.length === 0)
    throw new Failure(`There is no server for /mcp ${word}`, "Run /mcp to see them all.");
  if (candidates.length === 1) return candidates[0]?.name;

  const likely = candidates.filter((server) => isLikelyTarget?.(server));
  if (likely.length === 1) return likely[0]?.name;

  const names = candidates.map(({ name }) => name);
  if (!context.hasUI)
    throw new Failure(`/mcp ${word} needs a server`, `Name one of: ${names.join(", ")}.`);

  return context.ui.select(help, names.map(toPrintable));
}

/** `/mcp` alone opens the manager. Outside Pi's terminal interface, it returns the status as text. */
async function showServers(
  session: Session,
  context: ExtensionCommandContext,
): Promise<string | undefined> {
  if (context.mode === "tui") {
    const overlay = await session.loadOverlay();
    await overlay.open({ kind: "manager" });
    return undefined;
  }

  await session.manager.settled();

  return formatStatusReport(session.manager.store.getState());
}

async function runCommand(
  session: Session,
  context: ExtensionCommandContext,
  typed: string,
): Promise<string | undefined> {
  const [, word = "", argument] = /^\s*(\S*)\s*(.*?)\s*$/s.exec(typed) ?? [];
  if (word === "") return showServers(session, context);

  const subcommand = Object.hasOwn(SUBCOMMANDS, word) ? SUBCOMMANDS[word] : undefined;
  if (!subcommand) throw new Failure(`/mcp has no "${word}" command`, USAGE);

  const name = argument || (await chooseServer(session, context, word, subcommand));
  if (name === undefined) return undefined;

  return subcommand.run(session, context, name);
}

function completeSubcommand(prefix: string): AutocompleteItem[] {
  return Object.entries(SUBCOMMANDS)
    .filter(([name]) => name.startsWith(prefix) && name !== prefix)
    .map(([name, { help, appliesTo, choices }]) => ({
      value: appliesTo || choices ? `${name} ` : name,
      label: name,
      description: help,
    }));
}

function listArguments(session: Session, word: string): { name: string; description?: string }[] {
  const { choices, appliesTo } = SUBCOMMANDS[word] ?? {};
  if (choices) return choices(session).map((name) => ({ name }));

  return session.manager
    .servers()
    .filter((server) => appliesTo?.(server))
    .map(({ name, state }) => ({ name, description: getStateWord(state) }));
}

function completeCommand(session: Session, typed: string): AutocompleteItem[] {
  const [word = "", prefix] = typed.trimStart().split(/\s+/);
  if (prefix === undefined) return completeSubcommand(word);

  const matches = listArguments(session, word).filter(({ name }) => name.startsWith(prefix));

  // Once a whole name is typed, Enter must send the command instead of accepting a completion.
  if (matches.some(({ name }) => name === prefix)) return [];

  return matches.map(({ name, description }) => ({
    value: toPrintable(`${word} ${name}`),
    label: toPrintable(name),
    description,
  }));
}

/** Pi turns off its built-in MCP support when an extension registers `/mcp`. */
export function registerMcpCommand(pi: ExtensionAPI, getSession: () => Session): void {
  pi.registerCommand("mcp", {
    description: "Manage MCP servers and their tools",
    getArgumentCompletions(typed) {
      const items = completeCommand(getSession(), typed);
      return items.length > 0 ? items : null;
    },
    async handler(typed, context) {
      const session = getSession();
      const outcome = await runCommand(session, context, typed).catch(
        (error: unknown) => new Error(getErrorMessage(error)),
      );

      // Once the session has ended, any use of its context throws.
      if (session.manager.closing.aborted || outcome === undefined) return;

      if (outcome instanceof Error) notify(context, outcome.message, "error");
      else await showCommandResult(pi, context, outcome);
    },
  });
}
