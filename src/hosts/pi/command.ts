import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { describeSaved } from "../../changes/describe-saved.ts";
import { shellWord } from "../../config/describe.ts";
import { ALL } from "../../config/profile.ts";
import { editedAt, isActive, isTurnedOn, type Server } from "../../config/server.ts";
import { STATE_LOOKS } from "../../config/state.ts";
import { describeSwitch, statusText } from "../../features/status/status.ts";
import { whyNoSignIn } from "../../runtime/sign-ins.ts";
import type { Ask } from "../../shared/dialog.ts";
import { Failure, messageOf } from "../../shared/problem.ts";
import { plural, printable } from "../../shared/text.ts";
import { notify, respond } from "./say.ts";
import type { Session } from "./session.ts";

interface Verb {
  help: string;
  /** The servers that it applies to. A verb without this takes none. */
  applies?(server: Server): boolean;
  /** What it takes in place of a server. */
  choices?(session: Session): string[];
  /** Picks the server when none is named, if exactly one is like this. */
  likely?(server: Server): boolean;
  run(
    session: Session,
    context: ExtensionCommandContext,
    name: string,
  ): Promise<string | undefined>;
}

const toolCount = ({ manager }: Session, name: string): string =>
  plural(manager.server(name).catalog?.tools.length ?? 0, "tool");

function switchTo(enabled: boolean): Verb {
  return {
    help: `Turn a server ${enabled ? "on" : "off"}`,
    applies: (server) => server.trusted && isTurnedOn(server) === !enabled,
    async run({ manager }, _context, name) {
      const [{ commit }, { Editor }, { chooseTarget }] = await Promise.all([
        import("../../changes/commit.ts"),
        import("../editor.ts"),
        import("../../features/rules/team-file.ts"),
      ]);
      const ask: Ask | undefined =
        manager.ask && (async (dialog) => manager.ask?.({ ...dialog, isInvited: true }));
      const chosen = await chooseTarget(manager, [editedAt(manager.server(name)).source], ask);
      if (!chosen) return undefined;

      const changeSet = new Editor(manager).setEnabled(name, enabled, chosen);

      return describeSaved(await commit(manager, changeSet));
    },
  };
}

async function login(
  session: Session,
  context: ExtensionCommandContext,
  name: string,
): Promise<string | undefined> {
  if (context.mode === "tui") {
    const message = await (await session.overlay()).open({ kind: "sign-in", server: name });
    if (message?.tone === "bad") throw new Error(message.text);
    return message && `${message.text} (${toolCount(session, name)}).`;
  }
  if (!context.hasUI)
    throw new Failure(
      "Signing in needs an interactive Pi",
      `Run \`mcp-manager login ${shellWord(name)}\`.`,
    );
  const over = new AbortController();
  const takePaste = async (
    offer: (address: string) => string | undefined,
    title: string,
  ): Promise<void> => {
    const address = await context.ui.input(title, "http://127.0.0.1:…/callback?code=…", {
      signal: over.signal,
    });
    const refusal = address === undefined ? over.abort() : offer(address);
    if (refusal) return takePaste(offer, refusal);
  };
  const onAuthorize: Parameters<Session["manager"]["signIns"]["signIn"]>[1]["onAuthorize"] = (
    url,
    offer,
  ) => {
    notify(context, `Sign in to ${name} in your browser:\n${url}`, "info");
    takePaste(offer, "If the browser is on another machine, paste the address it ends up at").catch(
      () => over.abort(),
    );
  };
  await session.manager.signIns
    .signIn(name, { signal: over.signal, onAuthorize })
    .finally(() => over.abort());
  return `Signed in to ${name} (${toolCount(session, name)}).`;
}

const profileNames = ({ manager }: Session): string[] => [
  ALL,
  ...manager.store.getState().profiles.map(({ name }) => name),
];

const VERBS: Record<string, Verb> = {
  login: {
    help: "Sign in to a server",
    applies: (server) => !whyNoSignIn(server),
    likely: ({ state }) => state.kind === "needs-auth",
    run: login,
  },
  logout: {
    help: "Delete a stored sign-in",
    applies: (server) => !whyNoSignIn(server),
    likely: ({ signedIn }) => signedIn === true,
    run: async ({ manager }, _context, name) =>
      (await manager.signIns.signOut(name))
        ? `Signed out of ${name}.`
        : `You were not signed in to ${name}.`,
  },
  reconnect: {
    help: "Start a server again",
    applies: (server) => isActive(server) || server.state.kind === "waiting",
    likely: ({ state }) => state.kind === "failed",
    async run(session, _context, name) {
      await session.manager.restart(session.manager.server(name));
      return `Reconnected to ${name} (${toolCount(session, name)}).`;
    },
  },
  enable: switchTo(true),
  disable: switchTo(false),
  pause: {
    help: "Turn a server off for this session",
    applies: isActive,
    async run({ manager }, _context, name) {
      manager.setPaused([manager.server(name).name], true);
      return `Paused ${name} for this session.`;
    },
  },
  resume: {
    help: "Turn a paused server back on",
    applies: ({ state }) => state.kind === "paused",
    async run({ manager }, _context, name) {
      manager.setPaused([manager.server(name).name], false);
      return `${name} is ${STATE_LOOKS[manager.server(name).state.kind].word}.`;
    },
  },
  profile: {
    help: "Switch this session's profile",
    choices: profileNames,
    async run(session, context, given) {
      const { manager } = session;
      const now = `The profile is ${manager.store.getState().profile.name}`;
      const names = profileNames(session);
      if (!given && (!context.hasUI || names.length === 1))
        return `${now}. ${names.length > 1 ? `There are: ${names.join(", ")}.` : 'Save one with P in /mcp, or under "profiles" in mcp.json.'}`;
      const name = given || (await context.ui.select(printable(now), names.map(printable)));
      if (name === undefined) return undefined;
      manager.setProfile(name);
      return `${describeSwitch(manager.store.getState())}.`;
    },
  },
  setup: {
    help: "Import servers from other clients",
    async run(session, context) {
      if (context.mode !== "tui")
        throw new Failure(
          "Setup needs Pi's terminal interface",
          "Run `mcp-manager import` instead.",
        );
      await (await session.overlay()).open({ kind: "setup" });
      return undefined;
    },
  },
};

const USAGE =
  "Use /mcp, /mcp setup, /mcp profile [name], or /mcp login|logout|reconnect|enable|disable|pause|resume [server].";

async function chooseServer(
  { manager }: Session,
  context: ExtensionCommandContext,
  word: string,
  verb: Verb,
): Promise<string | undefined> {
  if (!verb.applies) return "";
  if (verb.likely) await manager.settled();
  const fitting = manager.servers().filter(verb.applies);
  const [only] =
    [fitting, fitting.filter((server) => verb.likely?.(server))].find(
      (servers) => servers.length === 1,
    ) ?? [];
  if (only) return only.name;
  if (fitting.length === 0)
    throw new Failure(`There is no server for /mcp ${word}`, "Run /mcp to see them all.");
  const names = fitting.map(({ name }) => name);
  if (!context.hasUI)
    throw new Failure(`/mcp ${word} needs a server`, `Name one of: ${names.join(", ")}.`);
  return context.ui.select(verb.help, names.map(printable));
}

async function runCommand(
  session: Session,
  context: ExtensionCommandContext,
  typed: string,
): Promise<string | undefined> {
  const [, word = "", given] = /^\s*(\S*)\s*(.*?)\s*$/s.exec(typed) ?? [];
  if (word === "" && context.mode === "tui")
    return void (await (await session.overlay()).open({ kind: "manager" }));
  if (word === "") {
    await session.manager.settled();
    return statusText(session.manager.store.getState());
  }
  const verb = Object.hasOwn(VERBS, word) ? VERBS[word] : undefined;
  if (!verb) throw new Failure(`/mcp has no "${word}"`, USAGE);
  const name = given || (await chooseServer(session, context, word, verb));
  return name === undefined ? undefined : verb.run(session, context, name);
}

function complete(session: Session, typed: string): AutocompleteItem[] {
  const { manager } = session;
  const [word = "", start] = typed.trimStart().split(/\s+/);
  if (start === undefined) {
    const verbs = Object.entries(VERBS).filter(([name]) => name.startsWith(word) && name !== word);
    return verbs.map(([name, { help, applies, choices }]) => ({
      value: applies || choices ? `${name} ` : name,
      label: name,
      description: help,
    }));
  }
  const choices = VERBS[word]?.choices?.(session).filter((name) => name.startsWith(start));
  if (choices)
    return choices.includes(start)
      ? []
      : choices.map((name) => ({ value: printable(`${word} ${name}`), label: printable(name) }));
  const servers = manager
    .servers()
    .filter((server) => VERBS[word]?.applies?.(server) && server.name.startsWith(start));
  if (servers.some(({ name }) => name === start)) return [];
  return servers.map(({ name, state }) => ({
    value: printable(`${word} ${name}`),
    label: printable(name),
    description: STATE_LOOKS[state.kind].word,
  }));
}

/** Registering `/mcp` is also what makes Pi leave its built-in support out. */
export function registerMcpCommand(pi: ExtensionAPI, session: () => Session): void {
  pi.registerCommand("mcp", {
    description: "Manage MCP servers and their tools",
    getArgumentCompletions(typed) {
      const items = complete(session(), typed);
      return items.length > 0 ? items : null;
    },
    async handler(typed, context) {
      const current = session();
      const outcome = await runCommand(current, context, typed).catch(
        (error: unknown) => new Error(messageOf(error)),
      );
      // Once the session has ended, its context throws.
      if (current.manager.closing.aborted || outcome === undefined) return;
      if (outcome instanceof Error) notify(context, outcome.message, "error");
      else await respond(pi, context, outcome);
    },
  });
}
