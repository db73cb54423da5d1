// The commands about this session: its profile, its paused servers and its calls.

import { isActive, type Server } from "../../config/server.ts";
import { describeProfileSwitch } from "../../features/status/status.ts";
import { getUnusedToolsAdvice } from "../../runtime/store/usage.ts";
import { type Command, type CommandContext, defineMarkedServersCommand } from "./context.ts";
import { saveToolEdits } from "./save.ts";
import { selectCallList } from "./selectors/lists.ts";

export function switchProfile({ manager, showMessage, setUi }: CommandContext, name: string): void {
  manager.setProfile(name);
  setUi({ order: undefined });
  showMessage(describeProfileSwitch(manager.store.getState()), "good");
}

/** If any of the servers is in use, all are paused. Otherwise all are resumed. */
function togglePaused({ manager, showMessage, setUi }: CommandContext, servers: Server[]): void {
  const names = servers.map(({ name }) => name);
  const shouldPause = servers.some(isActive);

  manager.setPaused(names, shouldPause);
  setUi({ marks: new Set() });

  if (shouldPause)
    showMessage(`Paused ${names.join(", ")} for this session; no file changed`, "good");
  else showMessage(`Resumed ${names.join(", ")}`, "good");
}

export const SESSION_COMMANDS: Command[] = [
  {
    id: "profiles",
    title: "Profiles: limit this session to a saved set of servers, or save one",
    keys: ["P"],
    run: ({ open }) => open({ kind: "profiles" }),
  },
  defineMarkedServersCommand({
    id: "pause",
    title: "Pause for this session, or resume",
    keys: ["S"],
    unavailable: (server) =>
      isActive(server) || server.state.kind === "paused"
        ? undefined
        : `${server.name} is not in use`,
    run: togglePaused,
  }),
  {
    id: "advice",
    title: "Save tokens: change unused direct tools to codemode",
    keys: ["$"],
    unavailable: ({ state }) =>
      getUnusedToolsAdvice(state) ? undefined : "No direct tool is known to go unused",
    run: (context) =>
      saveToolEdits(
        context,
        getUnusedToolsAdvice(context.state)?.rows ?? [],
        (editor, server, tools, options) =>
          editor.setToolExposure(server, tools, "codemode", options),
      ),
  },
  {
    id: "cancel-task",
    title: "Cancel this task",
    keys: ["x"],
    views: ["calls"],
    unavailable: ({ state, ui }) =>
      selectCallList(state, ui).selected?.task ? undefined : "This call is not a running task",
    run: ({ state, ui }) => selectCallList(state, ui).selected?.task?.cancel(),
  },
  {
    title: "Read the arguments and the result, or try the call again",
    keys: ["enter"],
    views: ["calls"],
    hint: "open",
    unavailable: ({ state, ui }) =>
      selectCallList(state, ui).selected ? undefined : "There are no calls",
    run: ({ state, ui, open }) =>
      open({ kind: "call", id: selectCallList(state, ui).selected?.id ?? 0 }),
  },
];
