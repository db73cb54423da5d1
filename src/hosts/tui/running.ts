import type { RequestOptions } from "../../runtime/connection/session.ts";
import { resultText } from "../../runtime/tools/results.ts";
import { describeProgress, type ToolResult } from "../../shared/catalog.ts";
import { messageOf } from "../../shared/problem.ts";
import type { Context } from "./context.ts";
import type { Run } from "./store/routes.ts";

/** Runs a request for a screen, which shows its progress and its result. Closing the screen cancels it. */
export async function runFor(
  { wait, say }: Context,
  screen: { signal: AbortSignal; update(change: { run: Run }): void },
  server: string,
  work: (options: RequestOptions) => Promise<ToolResult>,
): Promise<void> {
  const { signal } = screen;
  const started = performance.now();
  const ended = (isError: boolean, text: string): Run => ({
    kind: "ended",
    isError,
    text,
    ms: performance.now() - started,
  });
  const onProgress: RequestOptions["onProgress"] = (progress) =>
    screen.update({ run: { kind: "running", progress: describeProgress(progress) } });
  screen.update({ run: { kind: "running" } });
  const run = await wait(
    work({ signal, onProgress })
      .then(async (result) => ended(result.isError === true, await resultText(server, result)))
      .catch((error: unknown) => ended(true, messageOf(error))),
  );
  if (signal.aborted) say("Cancelled", "warn");
  else screen.update({ run });
}
