import { type ReactElement, useMemo } from "react";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import { selectCallLines } from "../../src/hosts/tui/selectors/calls.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { rememberArguments } from "../../src/hosts/tui/try.ts";
import { formatClockTime } from "../../src/shared/text.ts";
import { useSelector } from "../context.ts";
import { MissingPanel, PagePanel } from "../parts/PagePanel.tsx";

export function CallDetails({ id }: ScreenRoute<"call">): ReactElement {
  const call = useSelector(({ state }) => state.calls.find((row) => row.id === id));
  const body = useMemo(() => call && selectCallLines(call), [call]);
  if (!call || !body) return <MissingPanel name="That call" />;

  const { server, tool, args, caller, at, text } = call;
  const openInTry = (context: CommandContext): void => {
    context.manager.checkRunnable(server);
    rememberArguments(context, server, tool, args ?? {});
    context.screen?.close();
    context.open({ kind: "try", server, tool });
  };

  return (
    <PagePanel
      title={`${server}/${tool} · ${caller} · ${formatClockTime(at)}`}
      body={body}
      copy={text}
      keys={{ t: { label: "try", run: openInTry } }}
    />
  );
}
