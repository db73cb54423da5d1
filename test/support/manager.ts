import { terminalHost } from "../../src/cli/host.ts";
import { findPlaces } from "../../src/files/places.ts";
import { callTool } from "../../src/manager/calls.ts";
import { Editor } from "../../src/manager/editor.ts";
import { Manager } from "../../src/manager/manager.ts";
import { describeProblem } from "../../src/model/problem.ts";

/** A real manager on a sandbox, with no screen. `host` replaces parts of the terminal's host. */
export function managerIn(box, host = {}) {
  const places = findPlaces(box.cwd, box.env);
  const manager = new Manager({ ...terminalHost(places, undefined, host.ask), ...host });
  return Object.assign(manager, {
    editor: new Editor(manager),
    stateOf: (name) => manager.server(name).state.kind,
    problemOf: (name) => describeProblem(manager.server(name).state.problem),
    toolsOf: (name) => manager.server(name).catalog?.tools.map((tool) => tool.name),
    call: (server, tool, args = {}, options = {}) => callTool(manager, server, tool, args, options),
    text: async (server, tool, args = {}) =>
      (await callTool(manager, server, tool, args)).content[0].text,
    logsOf(name, channel) {
      manager.fleet.logbook.flush();
      return (manager.store.getState().logs.get(name)?.[channel] ?? []).map((line) => line.text);
    },
    [Symbol.asyncDispose]: () => manager.close(),
  });
}

/** The same, with every server started and settled. */
export async function running(box, host = {}) {
  const manager = managerIn(box, host);
  manager.start("all");
  await manager.settled();
  return manager;
}
