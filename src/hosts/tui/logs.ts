import { LOG_CHANNELS } from "../../runtime/store/store.ts";
import { type Command, type CommandContext, cycleValue } from "./context.ts";
import { selectLogList } from "./selectors/lists.ts";

function showNextLog({ ui, setUi }: CommandContext): void {
  setUi({
    channel: cycleValue(LOG_CHANNELS, ui.channel),
    cursors: { ...ui.cursors, logs: undefined },
  });
}

/** A log follows its newest line while it has no cursor. */
function toggleFollowing({ state, ui, setUi }: CommandContext): void {
  const { keyAt, index } = selectLogList(state, ui);
  const currentLine = keyAt(index) ?? "0";

  setUi({ cursors: { ...ui.cursors, logs: ui.cursors.logs ? undefined : currentLine } });
}

function openLogLine({ state, ui, server, open }: CommandContext): void {
  const id = selectLogList(state, ui).selected?.id ?? 0;

  open({ kind: "log-line", server: server?.name ?? "", channel: ui.channel, id });
}

export const LOG_COMMANDS: Command[] = [
  {
    id: "next-log",
    title: "Switch between stderr, server log and protocol",
    keys: ["v"],
    views: ["logs"],
    hint: "stderr/log/protocol",
    run: showNextLog,
  },
  {
    title: "Follow new lines, or stop",
    keys: ["f"],
    views: ["logs"],
    hint: "follow",
    run: toggleFollowing,
  },
  {
    title: "Read the whole line, or a request with its answer",
    keys: ["enter"],
    views: ["logs"],
    unavailable: ({ state, ui }) =>
      selectLogList(state, ui).selected ? undefined : "There are no lines",
    run: openLogLine,
  },
];
