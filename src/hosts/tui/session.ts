// The commands about this session: its profile, its paused servers and its calls.

import { isActive } from "../../config/server.ts";
import { describeSwitch } from "../../features/status/status.ts";
import { adviceOf } from "../../runtime/store/usage.ts";
import { type Command, type Context, onServers } from "./context.ts";
import { saveForTools } from "./save.ts";
import { callList } from "./store/lists.ts";

export function switchProfile({ manager, say, set }: Context, name: string): void {
  manager.setProfile(name);
  set({ order: undefined });
  say(describeSwitch(manager.store.getState()), "good");
}

export const SESSION_COMMANDS: Command[] = [
  {
    id: "profiles",
    title: "Switch this session's profile, or save the marked servers as one",
    keys: ["P"],
    run: ({ open }) => open({ kind: "profiles" }),
  },
  onServers({
    id: "pause",
    title: "Pause for this session, or resume",
    keys: ["S"],
    unavailable: (server) =>
      isActive(server) || server.state.kind === "paused"
        ? undefined
        : `${server.name} is not in use`,
    run({ manager, say, set }, servers) {
      const [names, isPausing] = [servers.map(({ name }) => name), servers.some(isActive)];
      manager.setPaused(names, isPausing);
      set({ marks: new Set() });
      say(
        isPausing
          ? `Paused ${names.join(", ")} for this session; no file changed`
          : `Resumed ${names.join(", ")}`,
        "good",
      );
    },
  }),
  {
    id: "advice",
    title: "Make the direct tools that go unused codemode",
    keys: ["$"],
    unavailable: ({ state }) =>
      adviceOf(state) ? undefined : "No direct tool is known to go unused",
    run: (context) =>
      saveForTools(context, adviceOf(context.state)?.rows ?? [], (editor, server, tools, options) =>
        editor.setToolExposure(server, tools, "codemode", options),
      ),
  },
  {
    title: "Read the arguments and the result, or send them to Try",
    keys: ["enter"],
    views: ["calls"],
    hint: "open",
    unavailable: ({ state, ui }) =>
      callList(state, ui).selected ? undefined : "There are no calls",
    run: ({ state, ui, open }) => open({ kind: "call", id: callList(state, ui).selected?.id ?? 0 }),
  },
];
