import type { RequestOptions } from "../connection/session.ts";
import { describeProgress, type ToolResult } from "../model/catalog.ts";
import type { Answer, Menu } from "../model/dialog.ts";
import { messageOf } from "../model/problem.ts";
import { formatBytes, type Line, toned } from "../model/text.ts";
import { resultText } from "../tools/results.ts";
import type { Context } from "./context.ts";

const MOST_SHOWN = 200_000;

/** Shows a request's progress. Undefined when the user cancels it with Esc. */
export async function whileWaiting<T>(
  context: Context,
  title: string,
  work: (options: RequestOptions) => Promise<T>,
): Promise<T | undefined> {
  const page = (status: string): Menu => ({
    kind: "menu",
    title,
    body: [status, "", [toned("dim", "Esc cancels it.")]],
    options: [],
  });
  const cancel = new AbortController();
  const shown = context.show(page("Running…"));
  let isDone = false;
  void shown.answer.then(() => isDone || cancel.abort(new Error("Cancelled")));
  try {
    return await context.wait(
      work({
        signal: cancel.signal,
        onProgress: (progress) => shown.update(page(describeProgress(progress))),
      }),
    );
  } catch (error) {
    if (!cancel.signal.aborted) throw error;
    context.say("Cancelled", "warn");
    return undefined;
  } finally {
    isDone = true;
    shown.close();
  }
}

/** Runs a request, then shows its result with the time and size. */
export async function runAndShow(
  context: Context,
  { server, title, keys }: { server: string; title: string; keys?: Record<string, string> },
  work: (options: RequestOptions) => Promise<ToolResult>,
): Promise<Answer | undefined> {
  const started = performance.now();
  const failed = (error: unknown): ToolResult => ({
    content: [{ type: "text", text: messageOf(error) }],
    isError: true,
  });
  const result = await whileWaiting(context, title, work).catch(failed);
  if (!result) return undefined;
  const milliseconds = Math.round(performance.now() - started);
  const text = await resultText(server, result);
  const body: Line[] = [
    [
      result.isError ? toned("bad", "✗ error") : toned("good", "✓ done"),
      ` · ${milliseconds} ms · ${formatBytes(Buffer.byteLength(text))}`,
    ],
    "",
    ...text.slice(0, MOST_SHOWN).split("\n"),
    ...(text.length > MOST_SHOWN
      ? [[toned("warn", "The rest is not shown. `mcp-manager call` prints all of it.")]]
      : []),
  ];
  return context.ask({ kind: "menu", title, body, options: [], copy: text, ...(keys && { keys }) });
}
