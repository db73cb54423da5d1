import { setTimeout as sleep } from "node:timers/promises";
import { type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import type { RequestOptions, Session } from "./session.ts";

const POLL_MS = { least: 250, usual: 1000, most: 10_000 };

export const needsTask = (listed: unknown): boolean =>
  objectOr(objectOr(listed).execution).taskSupport === "required";

/** Each new status counts as progress, and so restarts the timeout. */
async function follow(
  session: Session,
  first: JsonObject,
  { signal, onProgress }: RequestOptions,
): Promise<never> {
  let said: string | undefined;
  for (let task = first, progress = 0; ; ) {
    const message = stringOr(task.statusMessage) ?? stringOr(task.status);
    if (message !== said) onProgress?.({ progress: ++progress, message });
    said = message;
    const asked = Number(task.pollInterval) || POLL_MS.usual;
    await sleep(Math.min(Math.max(asked, POLL_MS.least), POLL_MS.most), undefined, { signal });
    task = await session.request("tasks/get", { taskId: first.taskId }, { signal });
  }
}

/** Runs a tool that the server offers only as a task, so that it is a plain call to whoever made it. */
export async function callAsTask(
  session: Session,
  params: JsonObject,
  options: RequestOptions,
): Promise<JsonObject> {
  const created = await session.request("tools/call", { ...params, task: {} }, options);
  const task = objectOr(created.task);
  const { taskId } = task;
  if (taskId === undefined) return created;
  const ended = new AbortController();
  follow(session, task, { ...options, signal: ended.signal }).catch(() => {});
  try {
    // It answers when the task has ended, and brings the task's questions meanwhile.
    return await session.request("tasks/result", { taskId }, { signal: options.signal });
  } finally {
    ended.abort();
    if (options.signal?.aborted) session.request("tasks/cancel", { taskId }, {}).catch(() => {});
  }
}
