import { isActive, isTurnedOn, type Server } from "../../config/server.ts";
import { whyNoSignIn } from "../../runtime/sign-ins.ts";
import { hasResources } from "../../shared/catalog.ts";
import { plural, tildePath } from "../../shared/text.ts";
import { fixable, whyNotEditable, whyNotRunnable } from "./availability.ts";
import { type Command, type Context, onServer, onServers, type Scene } from "./context.ts";
import { goTo, mark, markAll } from "./navigation.ts";
import { save, saveForEach } from "./save.ts";
import { askTrust } from "./trust.ts";

const namesOf = (servers: Server[]): string[] => servers.map(({ name }) => name);

/** Of a mixed lot, those that are on go off, so that one key never starts a server by the way. */
function flipping(servers: Server[]): { enabled: boolean; flipped: Server[] } {
  const on = servers.filter(({ config }) => isTurnedOn({ config }));
  return { enabled: on.length === 0, flipped: on.length > 0 ? on : servers };
}

function toggle(context: Context, servers: Server[]): Promise<boolean> {
  const { enabled, flipped } = flipping(servers);
  // No edit to the team's file could turn this one on, so there is nothing to offer.
  const blocked = flipped.find(({ config }) => config?.policy.turnedOffBy?.file);
  if (blocked && (flipped.length === 1 || !blocked.override))
    return save(context, (editor) => editor.setEnabled(blocked.name, true));
  return saveForEach(context, namesOf(flipped), (editor, { name }, options) =>
    editor.setEnabled(name, enabled, options),
  );
}

async function toggleInProject(context: Context, servers: Server[]): Promise<void> {
  if (!context.state.trust.trusted && !(await askTrust(context))) return;
  await saveForEach(
    context,
    namesOf(flipping(servers).flipped),
    (editor, { name }) => editor.toggleInProject(name),
    () => context.manager.targets.project,
  );
}

/** The outcome shows in each server's row. */
function reconnect({ manager }: Context, servers: Server[]): void {
  for (const server of servers) manager.restart(server).catch(() => {});
}

/** From a screen, where a waiting server's command may not be in view. */
export function restartRunning(context: Context, name: string): void {
  context.manager.checkRunnable(name);
  reconnect(context, [context.manager.server(name)]);
}

export async function setWatched(
  { manager, say, wait }: Context,
  name: string,
  isWatched: boolean,
): Promise<void> {
  const paths = tildePath(
    (await wait(manager.setWatched(name, isWatched))).join(", "),
    manager.places.home,
  );
  say(
    isWatched ? `${name} restarts when code changes in ${paths}` : `${name} is no longer watched`,
    "good",
  );
}

const inState = ({ state }: Scene, kind: Server["state"]["kind"]): Server[] =>
  [...state.servers.values()].filter((server) => server.state.kind === kind);

export const SERVER_COMMANDS: Command[] = [
  onServers({
    title: "Turn on or off",
    keys: ["space"],
    hint: "on/off",
    unavailable: whyNotEditable,
    run: toggle,
  }),
  onServers({
    id: "project",
    title: "Turn on or off in this project",
    keys: ["p"],
    unavailable: whyNotEditable,
    run: toggleInProject,
  }),
  onServers({
    title: "Exposure",
    keys: ["x"],
    hint: "exposure",
    unavailable: whyNotEditable,
    run: ({ open }, servers) => open({ kind: "exposure", servers: namesOf(servers) }),
  }),
  onServers({
    title: "Ask before its tools run",
    keys: ["A"],
    hint: "ask first",
    unavailable: whyNotEditable,
    run: ({ open }, servers) => open({ kind: "asking", servers: namesOf(servers) }),
  }),
  onServer({ title: "Tools", keys: ["t"], run: (context) => goTo(context, "tools") }),
  onServers({
    id: "reconnect",
    title: "Reconnect, or start one that is waiting",
    keys: ["r"],
    views: undefined,
    // A waiting server starts only from where its command is on screen.
    unavailable: (server, scene) =>
      server.state.kind === "waiting" &&
      scene.ui.view === "servers" &&
      scene.ui.screens.length === 0 &&
      server === scene.server
        ? undefined
        : whyNotRunnable(server, scene),
    run: reconnect,
  }),
  onServer({
    id: "watch",
    title: "Restart it whenever its code changes, or stop that",
    keys: ["w"],
    views: undefined,
    unavailable: (server, scene) =>
      scene.state.watched.has(server.name) ? undefined : whyNotRunnable(server, scene),
    run: (context, { name }) => setWatched(context, name, !context.state.watched.has(name)),
  }),
  onServer({
    id: "sign-in",
    title: "Sign in or out",
    keys: ["s"],
    unavailable: whyNoSignIn,
    async run(context, { name, signedIn, state }) {
      if (signedIn && state.kind !== "needs-auth") context.open({ kind: "account", server: name });
      else await (await import("./sign-in.ts")).signIn(context, name);
    },
  }),
  onServer({
    id: "stored-keys",
    title: "Stored keys: enter one, or move secrets out of the file",
    keys: ["K"],
    run: async (context, server) => (await import("./secrets.ts")).openKeys(context, server),
  }),
  onServer({
    id: "fix",
    title: "Make the suggested fix",
    keys: ["F"],
    unavailable: (server) => (fixable(server) ? undefined : "There is no automatic fix for it"),
    run(context, server) {
      const { fix, file } = fixable(server) ?? {};
      return fix && save(context, (editor) => editor.mend(server, fix, file));
    },
  }),
  onServer({
    id: "edit",
    title: "Edit",
    keys: ["e"],
    unavailable: whyNotEditable,
    run: ({ open }, { name }) => open({ kind: "edit", server: name }),
  }),
  {
    id: "edit-file",
    title: "Edit the file in $EDITOR",
    keys: ["E"],
    views: ["servers"],
    isAction: true,
    run: async (context) => (await import("./external-editor.ts")).editFile(context),
  },
  onServer({
    title: "Lifecycle",
    keys: ["L"],
    unavailable: whyNotEditable,
    run: ({ open }, { name }) => open({ kind: "lifecycle", server: name }),
  }),
  onServer({ id: "logs", title: "Logs", keys: ["l"], run: (context) => goTo(context, "logs") }),
  onServer({
    title: "Browse resources",
    keys: ["b"],
    unavailable: (server, scene) =>
      whyNotRunnable(server, scene) ??
      (hasResources(server.catalog)
        ? undefined
        : server.catalog
          ? "It offers no resources"
          : "It has not connected yet"),
    run: async (context, { name }) =>
      (await import("./resources.ts")).browseResources(context, name),
  }),
  onServer({
    id: "details",
    title: "Details",
    keys: ["v"],
    run: ({ open }, { name }) => open({ kind: "details", server: name }),
  }),
  onServer({
    title: "Move to another file",
    keys: [">"],
    unavailable: whyNotEditable,
    run: ({ open }, { name }) => open({ kind: "move", server: name }),
  }),
  onServer({
    title: "Remove",
    keys: ["D"],
    run: ({ open }, { name }) => open({ kind: "remove", server: name }),
  }),
  onServer({ title: "Mark or unmark", keys: ["m"], isAction: false, run: mark }),
  onServer({ title: "Mark all shown, or none", keys: ["*"], isAction: false, run: markAll }),
  {
    title: "Reconnect all that failed",
    keys: ["R"],
    views: ["servers"],
    unavailable: (scene) =>
      inState(scene, "failed").length > 0 ? undefined : "No server has failed",
    run(context) {
      reconnect(context, inState(context, "failed"));
      context.say(`Reconnecting ${plural(inState(context, "failed").length, "server")}`);
    },
  },
  {
    id: "check-all",
    title: "Check all: start every idle server",
    keys: ["C"],
    views: ["servers"],
    unavailable: (scene) => (inState(scene, "idle").length > 0 ? undefined : "No server is idle"),
    run(context) {
      const idle = inState(context, "idle").filter(isActive);
      void context.manager.connectAll(idle);
      context.say(`Starting ${plural(idle.length, "server")}`);
    },
  },
  {
    id: "add",
    title: "Add a server",
    keys: ["a"],
    views: ["servers"],
    hint: "add",
    run: ({ open }) => open({ kind: "add" }),
  },
  {
    id: "find",
    title: "Find a server in the MCP Registry",
    keys: ["f"],
    views: ["servers"],
    run: ({ open }) => open({ kind: "search" }),
  },
  onServer({
    id: "versions",
    title: "Versions: look for new ones, pin or update",
    keys: ["V"],
    run: ({ open }, { name }) => open({ kind: "versions", server: name }),
  }),
  {
    id: "import",
    title: "Import from other clients",
    keys: ["i"],
    views: ["servers"],
    run: async (context) => (await import("./import.ts")).runImport(context),
  },
  {
    title: "Connect other clients to these servers",
    keys: ["c"],
    views: ["servers"],
    run: ({ open }) => open({ kind: "connect" }),
  },
  {
    id: "trust",
    title: "Trust or refuse this project",
    keys: ["T"],
    views: ["servers"],
    run: askTrust,
  },
];
