import { whyNoSignIn } from "../manager/sign-ins.ts";
import { hasResources } from "../model/catalog.ts";
import { removalNotes } from "../model/describe.ts";
import { consent } from "../model/dialog.ts";
import { EXPOSURE_HELP, serverExposure } from "../model/exposure.ts";
import { isAllowList, listedExposure } from "../model/rules.ts";
import { EXPOSURES, type Exposure } from "../model/schema.ts";
import { isActive, locate, type Server } from "../model/server.ts";
import { plural } from "../model/text.ts";
import { type Command, type Context, onServer } from "./context.ts";
import { fixable, serverDetails } from "./details.ts";
import { goTo } from "./navigation.ts";
import { save, saveOverridable } from "./save.ts";
import { askTrust } from "./trust.ts";

export const EXPOSURE_KEYS: Record<Exposure, string> = {
  direct: "d",
  codemode: "c",
  deferred: "f",
  hidden: "h",
};

export function whyNotEditable(server: Server): string | undefined {
  const { name, trusted, config } = server;
  if (!trusted) return `${name} belongs to a project that is not trusted: press T`;
  return config
    ? undefined
    : `${name} is invalid: press ${fixable(server) ? "F" : "E"} to correct it`;
}

export const whyNotRunnable = (server: Server): string | undefined =>
  whyNotEditable(server) ??
  (isActive(server)
    ? undefined
    : `${server.name} is ${server.config?.enabled ? server.state.kind : "turned off"}`);

function toggle(context: Context, server: Server): Promise<boolean> {
  const { name, config } = server;
  // No edit to the team's file could turn this one on, so there is nothing to offer.
  if (config?.turnedOffBy) return save(context, (editor) => editor.setEnabled(name, true));
  return saveOverridable(context, [server], (editor, optionsFor) =>
    editor.setEnabled(name, !config?.enabled, optionsFor(server)),
  );
}

async function toggleInProject(context: Context, { name }: Server): Promise<void> {
  if (!context.state.trust.trusted && !(await askTrust(context))) return;
  await save(context, (editor) => editor.toggleInProject(name));
}

async function chooseExposure(context: Context, server: Server): Promise<void> {
  const { name, config } = server;
  const options = EXPOSURES.map((value) => ({
    value,
    label: value,
    key: EXPOSURE_KEYS[value],
    detail: EXPOSURE_HELP[value],
  }));
  const isListed = config !== undefined && isAllowList(config);
  const answer = await context.ask({
    kind: "menu",
    title: `Exposure of ${name}`,
    body: [
      isListed
        ? "It is an allow-list: this moves the listed tools, and the rest stay hidden. K in the Tools view opens it."
        : "How its tools reach the model, unless a rule names them.",
    ],
    options,
    initial: config && (isListed ? listedExposure(config) : serverExposure(config)),
  });
  if (!answer) return;
  await saveOverridable(context, [server], (editor, optionsFor) =>
    editor.setExposure(name, answer.value as Exposure, optionsFor(server)),
  );
}

async function chooseLifecycle(context: Context, server: Server): Promise<void> {
  const { name, config } = server;
  const options = [
    {
      value: "",
      label: "default",
      detail: "starts when first needed; stays once a tool was called",
    },
    { value: "lazy", label: "lazy", detail: "starts when needed; stops after 10 idle minutes" },
    { value: "eager", label: "eager", detail: "starts with Pi, and stays" },
    {
      value: "keep-alive",
      label: "keep-alive",
      detail: "starts with Pi; checked, and restarted if it dies",
    },
  ];
  const answer = await context.ask({
    kind: "menu",
    title: `Lifecycle of ${name}`,
    options,
    initial: config?.lifecycle ?? "",
  });
  const patches = [{ path: ["lifecycle"], value: answer?.value || undefined }];
  if (answer)
    await save(context, (editor) =>
      editor.update(server, `Gave ${name} the ${answer.value || "default"} lifecycle`, patches),
    );
}

async function remove(context: Context, server: Server): Promise<void> {
  const { name, origin } = server;
  const answer = await context.ask(
    consent(
      `Remove ${name}?`,
      [`Its entry is deleted from ${locate(origin)}. You can undo this.`, ...removalNotes(server)],
      "Remove it",
    ),
  );
  if (answer?.value === "yes") await save(context, (editor) => editor.remove(name));
}

/** The outcome shows in each server's row. */
function reconnect({ manager }: Context, server: Server): void {
  manager.restart(server).catch(() => {});
}

const failedIn = ({ servers }: Context["state"]): Server[] =>
  [...servers.values()].filter(({ state }) => state.kind === "failed");

export const SERVER_COMMANDS: Command[] = [
  onServer({
    title: "Turn on or off",
    keys: ["space"],
    hint: "on/off",
    unavailable: whyNotEditable,
    run: toggle,
  }),
  onServer({
    title: "Turn on or off in this project",
    keys: ["p"],
    unavailable: whyNotEditable,
    run: toggleInProject,
  }),
  onServer({
    title: "Exposure",
    keys: ["x"],
    hint: "exposure",
    unavailable: whyNotEditable,
    run: chooseExposure,
  }),
  onServer({
    title: "Ask before its tools run",
    keys: ["A"],
    hint: "ask first",
    unavailable: whyNotEditable,
    run: async (context, server) => (await import("./asking.ts")).chooseAsking(context, server),
  }),
  onServer({ title: "Tools", keys: ["t"], run: (context) => goTo(context, "tools") }),
  onServer({
    title: "Reconnect, or start one that is waiting",
    keys: ["r"],
    unavailable: (server) => (server.state.kind === "waiting" ? undefined : whyNotRunnable(server)),
    run: reconnect,
  }),
  onServer({
    title: "Sign in or out",
    keys: ["s"],
    unavailable: whyNoSignIn,
    run: async (context, server) => (await import("./sign-in.ts")).signInOrOut(context, server),
  }),
  onServer({
    title: "Make the suggested fix",
    keys: ["F"],
    unavailable: (server) => (fixable(server) ? undefined : "There is no automatic fix for it"),
    run: (context, server) => {
      const { fix, file } = fixable(server) ?? {};
      return fix && save(context, (editor) => editor.mend(server, fix, file));
    },
  }),
  onServer({
    title: "Edit",
    keys: ["e"],
    unavailable: whyNotEditable,
    run: async (context, server) => (await import("./edit.ts")).editServer(context, server),
  }),
  {
    title: "Edit the file in $EDITOR",
    keys: ["E"],
    views: ["servers"],
    isAction: true,
    run: async (context) => (await import("./external-editor.ts")).editFile(context),
  },
  onServer({ title: "Lifecycle", keys: ["L"], unavailable: whyNotEditable, run: chooseLifecycle }),
  onServer({ title: "Logs", keys: ["l"], run: (context) => goTo(context, "logs") }),
  onServer({
    title: "Browse resources",
    keys: ["b"],
    unavailable: (server) =>
      whyNotRunnable(server) ??
      (hasResources(server.catalog) ? undefined : "It offers no resources"),
    run: async (context, server) =>
      (await import("./resources.ts")).browseResources(context, server),
  }),
  onServer({
    title: "Details",
    keys: ["v"],
    run: ({ ask, state, manager }, server) =>
      ask({
        kind: "menu",
        title: server.name,
        body: serverDetails(server, state, manager.places.home),
        options: [],
      }),
  }),
  onServer({ title: "Remove", keys: ["D"], run: remove }),
  {
    title: "Reconnect all that failed",
    keys: ["R"],
    views: ["servers"],
    unavailable: ({ state }) => (failedIn(state).length > 0 ? undefined : "No server has failed"),
    run(context) {
      for (const server of failedIn(context.state)) reconnect(context, server);
      context.say(`Reconnecting ${plural(failedIn(context.state).length, "server")}`);
    },
  },
  {
    title: "Add a server",
    keys: ["a"],
    views: ["servers"],
    hint: "add",
    run: async (context) => (await import("./add.ts")).addByForm(context),
  },
  {
    title: "Import from other clients",
    keys: ["i"],
    views: ["servers"],
    run: async (context) => (await import("./import.ts")).runImport(context),
  },
  { title: "Trust or refuse this project", keys: ["T"], views: ["servers"], run: askTrust },
];
