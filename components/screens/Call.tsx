import { type ReactElement, useMemo } from "react";
import type { Context } from "../../src/hosts/tui/context.ts";
import { selectCallLines } from "../../src/hosts/tui/selectors/calls.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { remember } from "../../src/hosts/tui/try.ts";
import { clock } from "../../src/shared/text.ts";
import { useScene } from "../context.ts";
import { Gone, PagePanel } from "../parts/PagePanel.tsx";

export function CallDetails({ id }: RouteOf<"call">): ReactElement {
  const call = useScene(({ state }) => state.calls.find((row) => row.id === id));
  const body = useMemo(() => call && selectCallLines(call), [call]);
  if (!call || !body) return <Gone name="That call" />;

  const { server, tool, args, caller, at, text } = call;
  const openInTry = (context: Context): void => {
    context.manager.checkRunnable(server);
    remember(context, server, tool, args ?? {});
    context.screen?.close();
    context.open({ kind: "try", server, tool });
  };

  return (
    <PagePanel
      title={`${server}/${tool} · ${caller} · ${clock(at)}`}
      body={body}
      copy={text}
      keys={{ t: { label: "try", run: openInTry } }}
    />
  );
}
