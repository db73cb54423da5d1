import { isActive, isTurnedOn, type Server } from "../../config/server.ts";
import { TRIAL_ORIGIN } from "../../config/sources.ts";
import { explainNoSignIn } from "../../runtime/sign-ins.ts";
import { hasResources } from "../../shared/catalog.ts";
import { abbreviateHome, plural } from "../../shared/text.ts";
import { findFixableProblem, whyNotEditable, whyNotRunnable } from "./availability.ts";
import {
  type AppState,
  type Command,
  type CommandContext,
  defineMarkedServersCommand,
  defineServerCommand,
} from "./context.ts";
import { switchView, toggleAllMarks, toggleMark } from "./navigation.ts";
import { save, saveServerEdits } from "./save.ts";
import { isTurnedOffByOtherFile } from "./selectors/rules.ts";
import { askTrust } from "./trust.ts";

const listNames = (servers: Server[]): string[] => servers.map(({ name }) => name);

/** If any of the servers is on, those go off. So the key never starts a server as a side effect. */
function planToggle(servers: Server[]): { enabled: boolean; toggled: Server[] } {
  const turnedOn = servers.filter(({ config }) => isTurnedOn({ config }));

  return turnedOn.length > 0
    ? { enabled: false, toggled: turnedOn }
    : { enabled: true, toggled: servers };
}

function toggleEnabled(context: CommandContext, servers: Server[]): Promise<boolean> {
  const { enabled, toggled } = planToggle(servers);

  // No edit to the team's file could turn this one on, so don't ask which file to edit.
  const blocked = toggled.find(isTurnedOffByOtherFile);
  if (blocked && (toggled.length === 1 || !blocked.override))
    return save(context, (editor) => editor.setEnabled(blocked.name, true));

  return saveServerEdits(context, listNames(toggled), (editor, { name }, options) =>
    editor.setEnabled(name, enabled, options),
  );
}

async function toggleInProject(context: CommandContext, servers: Server[]): Promise<void> {
  if (!context.state.trust.trusted && !(await askTrust(context))) return;

  await saveServerEdits(
    context,
    listNames(planToggle(servers).toggled),
    (editor, { name }) => editor.toggleInProject(name),
    () => context.manager.targets.project,
  );
}

/** Errors are ignored here, because each server's row shows its own. */
function reconnect({ manager }: CommandContext, servers: Server[]): void {
  for (const server of servers) manager.restart(server).catch(() => {});
}

/** Reconnects from a screen. It never starts a waiting server, whose command may not be in view. */
export function restartFromScreen(context: CommandContext, name: string): void {
  context.manager.checkRunnable(name);
  reconnect(context, [context.manager.server(name)]);
}

export async function setWatched(
  { manager, showMessage, waitInBackground }: CommandContext,
  name: string,
  isWatched: boolean,
): Promise<void> {
  const paths = await waitInBackground(manager.setWatched(name, isWatched));
  const places = abbreviateHome(paths.join(", "), manager.places.home);

  if (isWatched) showMessage(`${name} restarts when code changes in ${places}`, "good");
  else showMessage(`${name} is no longer watched`, "good");
}

function whyNotReconnectable(server: Server, scene: AppState): string | undefined {
  const { view, screens } = scene.ui;
  const isCommandInView = view === "servers" && screens.length === 0 && server === scene.server;

  // Starting a waiting server approves its command, so the user must be able to see that.
  if (server.state.kind === "waiting" && isCommandInView) return undefined;

  return whyNotRunnable(server, scene);
}

function whyNoResources({ catalog }: Server): string | undefined {
  if (!catalog) return "It has not connected yet";

  return hasResources(catalog) ? undefined : "It offers no resources";
}

const filterByState = ({ state }: AppState, kind: Server["state"]["kind"]): Server[] =>
  [...state.servers.values()].filter((server) => server.state.kind === kind);

const findServerToReview = ({ server, state }: AppState): Server | undefined =>
  server?.review ? server : [...state.servers.values()].find(({ review }) => review);

export const SERVER_COMMANDS: Command[] = [
  defineMarkedServersCommand({
    title: "Turn on or off",
    keys: ["space"],
    hint: "on/off",
    unavailable: whyNotEditable,
    run: toggleEnabled,
  }),
  defineMarkedServersCommand({
    id: "project",
    title: "Turn on or off in this project",
    keys: ["p"],
    unavailable: whyNotEditable,
    run: toggleInProject,
  }),
  defineMarkedServersCommand({
    title: "Exposure: hide its tools, or choose how the model finds them",
    keys: ["x"],
    hint: "exposure",
    unavailable: whyNotEditable,
    run: ({ open }, servers) => open({ kind: "exposure", servers: listNames(servers) }),
  }),
  defineMarkedServersCommand({
    title: "Ask before its tools run",
    keys: ["A"],
    hint: "ask first",
    unavailable: whyNotEditable,
    run: ({ open }, servers) => open({ kind: "asking", servers: listNames(servers) }),
  }),
  defineServerCommand({
    title: "Argument rules: allow, ask or refuse when a path or a value matches",
    keys: ["W"],
    unavailable: whyNotEditable,
    run: ({ open }, { name }) => open({ kind: "argument-rules", server: name }),
  }),
  defineServerCommand({
    title: "Tools",
    keys: ["t"],
    run: (context) => switchView(context, "tools"),
  }),
  defineMarkedServersCommand({
    id: "reconnect",
    title: "Reconnect the server, or start it if it is waiting",
    keys: ["r"],
    views: undefined,
    unavailable: whyNotReconnectable,
    run: reconnect,
  }),
  defineServerCommand({
    id: "watch",
    title: "Restart the server whenever its code changes (on or off)",
    keys: ["w"],
    views: undefined,
    unavailable: (server, scene) =>
      scene.state.watched.has(server.name) ? undefined : whyNotRunnable(server, scene),
    run: (context, { name }) => setWatched(context, name, !context.state.watched.has(name)),
  }),
  defineServerCommand({
    id: "sign-in",
    title: "Sign in or out",
    keys: ["s"],
    unavailable: explainNoSignIn,
    async run(context, { name, signedIn, state }) {
      if (signedIn && state.kind !== "needs-auth") context.open({ kind: "account", server: name });
      else await (await import("./sign-in.ts")).signIn(context, name);
    },
  }),
  defineServerCommand({
    id: "stored-keys",
    title: "Stored keys: enter one, or move secrets out of the file",
    keys: ["K"],
    run: async (context, server) => (await import("./secrets.ts")).openKeys(context, server),
  }),
  {
    id: "review",
    title: "Review the changes from a server or from the project",
    keys: ["I"],
    views: ["servers", "tools"],
    isAction: true,
    unavailable: (scene) => (findServerToReview(scene) ? undefined : "Nothing waits for a review"),
    run: (context) =>
      context.open({ kind: "review", server: findServerToReview(context)?.name ?? "" }),
  },
  defineServerCommand({
    id: "fix",
    title: "Make the suggested fix",
    keys: ["F"],
    unavailable: (server) =>
      findFixableProblem(server) ? undefined : "There is no automatic fix for it",
    run(context, server) {
      const { fix, file } = findFixableProblem(server) ?? {};

      // The server's row shows how that goes.
      if (fix?.reinstalls) return void context.manager.restart(server, "reinstall").catch(() => {});

      return fix ? save(context, (editor) => editor.mend(server, fix, file)) : undefined;
    },
  }),
  defineServerCommand({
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
  defineServerCommand({
    title: "Lifecycle: choose when the server starts and stops",
    keys: ["L"],
    unavailable: whyNotEditable,
    run: ({ open }, { name }) => open({ kind: "lifecycle", server: name }),
  }),
  defineServerCommand({
    id: "logs",
    title: "Logs",
    keys: ["l"],
    run: (context) => switchView(context, "logs"),
  }),
  defineServerCommand({
    title: "Browse resources",
    keys: ["b"],
    unavailable: (server, scene) => whyNotRunnable(server, scene) ?? whyNoResources(server),
    run: async (context, { name }) =>
      (await import("./resources.ts")).browseResources(context, name),
  }),
  defineServerCommand({
    title: "Read, allow or hide its skills",
    keys: ["Y"],
    unavailable: ({ listed }) => (listed?.skills?.length ? undefined : "It offers no skills"),
    run: ({ open }, { name }) => open({ kind: "skills", server: name }),
  }),
  defineServerCommand({
    title: "Run a prompt",
    keys: ["B"],
    unavailable: (server, scene) =>
      whyNotRunnable(server, scene) ??
      (server.catalog?.prompts.length ? undefined : "It has listed no prompts"),
    run: ({ open }, { name }) => open({ kind: "prompts", server: name }),
  }),
  defineServerCommand({
    id: "save-trial",
    title: "Save the server that you are trying",
    keys: ["+"],
    isAction: false,
    unavailable: ({ name, origin }) =>
      origin.source.path === TRIAL_ORIGIN ? undefined : `${name} is saved already`,
    run: async (context, server) => (await import("./add.ts")).saveTrial(context, server),
  }),
  defineServerCommand({
    id: "details",
    title: "Details",
    keys: ["v"],
    run: ({ open }, { name }) => open({ kind: "details", server: name }),
  }),
  defineServerCommand({
    title: "Move to another file",
    keys: [">"],
    unavailable: whyNotEditable,
    run: ({ open }, { name }) => open({ kind: "move", server: name }),
  }),
  defineServerCommand({
    title: "Remove",
    keys: ["D"],
    run: ({ open }, { name }) => open({ kind: "remove", server: name }),
  }),
  defineServerCommand({ title: "Mark or unmark", keys: ["m"], isAction: false, run: toggleMark }),
  defineServerCommand({
    title: "Mark all shown, or none",
    keys: ["*"],
    isAction: false,
    run: toggleAllMarks,
  }),
  {
    title: "Reconnect all that failed",
    keys: ["R"],
    views: ["servers"],
    unavailable: (scene) =>
      filterByState(scene, "failed").length > 0 ? undefined : "No server has failed",
    run(context) {
      const failed = filterByState(context, "failed");

      reconnect(context, failed);
      context.showMessage(`Reconnecting ${plural(failed.length, "server")}`);
    },
  },
  {
    id: "check-all",
    title: "Check all: start every idle server",
    keys: ["C"],
    views: ["servers"],
    unavailable: (scene) =>
      filterByState(scene, "idle").length > 0 ? undefined : "No server is idle",
    run(context) {
      const idle = filterByState(context, "idle").filter(isActive);

      void context.manager.connectAll(idle);
      context.showMessage(`Starting ${plural(idle.length, "server")}`);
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
  defineServerCommand({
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
