import type { ReactElement } from "react";
import { argumentLines } from "../../src/config/describe.ts";
import { callList } from "../../src/hosts/tui/store/lists.ts";
import type { CallRow, Outcome } from "../../src/runtime/usage/tallies.ts";
import { maskPasswords } from "../../src/secrets/passwords.ts";
import {
  clock,
  formatBytes,
  formatDuration,
  type Line,
  type Tone,
  toned,
} from "../../src/shared/text.ts";
import { useScene } from "../context.ts";
import type { Area } from "../parts/area.ts";
import { Notice } from "../parts/Notice.tsx";
import { type Preview, Split } from "../parts/Split.tsx";
import type { Column } from "../parts/Table.tsx";

const LOOKS: Record<Outcome, [symbol: string, tone: Tone]> = {
  running: ["…", "accent"],
  ok: ["✓", "good"],
  error: ["✗", "bad"],
  failed: ["✗", "bad"],
  refused: ["!", "warn"],
  cancelled: ["○", "dim"],
};

const outcomeOf = ({ outcome }: CallRow): Line => [
  toned(LOOKS[outcome][1], `${LOOKS[outcome][0]} ${outcome}`),
];

const COLUMNS: Column<CallRow>[] = [
  { title: "TIME", width: 8, dropOrder: 4, cell: ({ at }) => [toned("dim", clock(at))] },
  { title: "CALLER", width: 6, dropOrder: 3, cell: ({ caller }) => caller },
  { title: "TOOL", width: 24, growsTo: 60, cell: ({ server, tool }) => `${server}/${tool}` },
  { title: "OUTCOME", width: 11, cell: outcomeOf },
  {
    title: "TOOK",
    width: 7,
    alignRight: true,
    dropOrder: 1,
    cell: ({ ms }) => (ms === undefined ? "" : formatDuration(ms)),
  },
  {
    title: "SIZE",
    width: 9,
    alignRight: true,
    dropOrder: 2,
    cell: ({ bytes }) => (bytes === undefined ? "" : formatBytes(bytes)),
  },
];

export function callLines(call: CallRow): Line[] {
  const { args, schema, text, bytes = 0 } = call;
  const isCut = text !== undefined && Buffer.byteLength(text) < bytes;
  return [
    ...(args
      ? argumentLines(maskPasswords(args, schema))
      : [[toned("dim", "Its arguments were too large to keep.")]]),
    "",
    outcomeOf(call),
    ...(text?.split("\n") ?? []),
    ...(isCut ? [[toned("dim", `It was ${formatBytes(bytes)} in all.`)]] : []),
  ];
}

const preview = (call: CallRow): Preview => ({
  title: `${call.server}/${call.tool}`,
  lines: callLines(call),
  more: "⏎ shows all",
});

export function CallsView(area: Area): ReactElement {
  const notice = useScene(({ state, ui }) => {
    if (callList(state, ui).selected) return undefined;
    return state.calls.length > 0
      ? "No call matches. Esc clears the filter."
      : "No tool has been called in this session. Calls show here as they run, and are never saved.";
  });
  if (notice) return <Notice {...area} lines={[notice]} />;
  return <Split {...area} list={callList} columns={() => COLUMNS} preview={preview} />;
}
