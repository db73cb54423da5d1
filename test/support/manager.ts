import { commit } from "../../src/changes/commit.ts";
import { planAdd } from "../../src/features/add/add-servers.ts";
import { alwaysAllow } from "../../src/features/rules/always-allow.ts";
import { createTerminalHost } from "../../src/hosts/cli/host.ts";
import { Editor } from "../../src/hosts/editor.ts";
import { Manager } from "../../src/runtime/manager.ts";
import { getToolRows } from "../../src/runtime/store/tools.ts";
import { findPlaces } from "../../src/shared/files/places.ts";
import { describeProblem } from "../../src/shared/problem.ts";

/** The real editor only plans a change. Each method of this one also saves it. */
function createSavingEditor(manager) {
  const editor = Object.assign(new Editor(manager), {
    add: (...args) => planAdd(manager, ...args),
  });
  const planAndSave =
    (operation) =>
    async (...args) =>
      commit(manager, await editor[operation](...args));

  return new Proxy({}, { get: (_, operation) => planAndSave(operation) });
}

/** A real manager on a sandbox, with no screen. `host` replaces parts of the terminal's host. */
export function createTestManager(box, host = {}) {
  const places = findPlaces(box.cwd, box.env);
  const manager = new Manager(
    { ...createTerminalHost(places, undefined, host.ask), ...host },
    alwaysAllow,
  );
  const call = (server, name, args = {}, caller = {}) =>
    manager.calls.call({ server, name, args }, { kind: "user", ...caller });

  return Object.assign(manager, {
    editor: createSavingEditor(manager),
    getServerState: (name) => manager.server(name).state.kind,
    getServerProblem: (name) => describeProblem(manager.server(name).state.problem),
    getToolNames: (name) => manager.server(name).catalog?.tools.map((tool) => tool.name),
    /** Calls a tool as the user, whom no rule restricts, unless `caller` has another `kind`. */
    call,
    text: async (...request) => (await call(...request)).content[0].text,
    /** Each tool's access, by name. */
    getAccessByTool: (name) =>
      Object.fromEntries(
        getToolRows(manager.server(name)).map(({ tool, access }) => [tool.name, access]),
      ),
    readLogLines(name, channel) {
      manager.connections.logs.flush();
      return (manager.store.getState().logs.get(name)?.[channel] ?? []).map((line) => line.text);
    },
    [Symbol.asyncDispose]: () => manager.close(),
  });
}

/** Creates a manager, starts every server, and waits until each has connected or failed. */
export async function startTestManager(box, host = {}) {
  const manager = createTestManager(box, host);
  manager.start("all");
  await manager.settled();

  return manager;
}
