import type { ReactElement } from "react";
import type { Scene } from "../../src/hosts/tui/context.ts";
import { type LogRow, logList } from "../../src/hosts/tui/store/lists.ts";
import { keyFor } from "../../src/hosts/tui/table.ts";
import { clock, formatDuration, type Line, toned } from "../../src/shared/text.ts";
import { useScene } from "../context.ts";
import type { Area } from "../parts/area.ts";
import { Notice } from "../parts/Notice.tsx";
import { type Column, Table } from "../parts/Table.tsx";

/** How an exchange ended, and how long it took. */
function outcome({ at, exchange, answer }: LogRow): Line {
  if (!answer) return exchange?.part === "request" ? [toned("dim", "no answer")] : "";
  const mark = answer.exchange?.part === "error" ? toned("bad", " ✗") : toned("good", " ✓");
  return [formatDuration(answer.at - at), mark];
}

function columns({ ui }: Scene): Column<LogRow>[] {
  const took: Column<LogRow> = { title: "TOOK", width: 9, alignRight: true, cell: outcome };
  return [
    { title: "TIME", width: 8, dropOrder: 1, cell: ({ at }) => [toned("dim", clock(at))] },
    ...(ui.channel === "protocol" ? [took] : []),
    {
      title: "LINE",
      width: 40,
      growsTo: Infinity,
      cell: ({ text, answer }) => [text, toned("dim", answer ? `  ${answer.text}` : "")],
    },
  ];
}

function whyEmpty({ state, ui }: Scene): string | undefined {
  const { selected, total } = logList(state, ui);
  if (selected) return undefined;
  return total > 0
    ? "No line matches. Esc clears the filter."
    : `Nothing in ${ui.channel} yet. Press ${keyFor("next-log")} for the next log.`;
}

export function LogsView(area: Area): ReactElement {
  const notice = useScene(whyEmpty);
  return notice ? (
    <Notice {...area} lines={[notice]} />
  ) : (
    <Table {...area} list={logList} columns={columns} />
  );
}
