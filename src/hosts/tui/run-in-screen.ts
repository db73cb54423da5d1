import type { RequestOptions } from "../../runtime/connection/session.ts";
import { formatResultText } from "../../runtime/tools/content.ts";
import { describeProgress, type ToolResult } from "../../shared/catalog.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import type { CommandContext } from "./context.ts";
import type { Run } from "./store/routes.ts";

/** With no content, the text is the structured part already. */
const formatStructured = ({ content, structuredContent }: ToolResult): string | undefined =>
  content.length > 0 ? JSON.stringify(structuredContent, null, 2) : undefined;

/** Runs a request for a screen, which shows its progress and its result. Closing the screen cancels it. */
export async function runInScreen(
  { waitInBackground, showMessage }: CommandContext,
  screen: { signal: AbortSignal; update(change: { run: Run }): void },
  server: string,
  work: (options: RequestOptions) => Promise<ToolResult>,
): Promise<void> {
  const { signal } = screen;
  const startedAt = performance.now();
  const toEndedRun = (isError: boolean, text: string, structured?: string): Run => ({
    kind: "ended",
    isError,
    text,
    structured,
    ms: performance.now() - startedAt,
  });
  const onProgress: RequestOptions["onProgress"] = (progress) =>
    screen.update({ run: { kind: "running", progress: describeProgress(progress) } });

  screen.update({ run: { kind: "running" } });

  const run = await waitInBackground(
    work({ signal, onProgress })
      .then(async (result) =>
        toEndedRun(
          result.isError === true,
          await formatResultText(server, result),
          formatStructured(result),
        ),
      )
      .catch((error: unknown) => toEndedRun(true, getErrorMessage(error))),
  );

  if (signal.aborted) showMessage("Cancelled", "warn");
  else screen.update({ run });
}
