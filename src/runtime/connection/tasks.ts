import { setTimeout as sleep } from "node:timers/promises";
import { type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import type { RequestOptions, Session } from "./session.ts";

const POLL_MS = { min: 250, default: 1000, max: 10_000 };

export const needsTask = (listed: unknown): boolean =>
  objectOr(objectOr(listed).execution).taskSupport === "required";

/** Each new status counts as progress, and so restarts the timeout. */
async function pollStatus(
  session: Session,
  createdTask: JsonObject,
  { signal, onProgress }: RequestOptions,
): Promise<never> {
  let task = createdTask;
  let lastMessage: string | undefined;
  let progress = 0;

  while (true) {
    const message = stringOr(task.statusMessage) ?? stringOr(task.status);
    if (message !== lastMessage) onProgress?.({ progress: ++progress, message });
    lastMessage = message;

    const requestedMs = Number(task.pollInterval) || POLL_MS.default;

    await sleep(Math.min(Math.max(requestedMs, POLL_MS.min), POLL_MS.max), undefined, { signal });
    task = await session.request("tasks/get", { taskId: createdTask.taskId }, { signal });
  }
}

/** Runs a tool that the server offers only as a task. To the caller it looks like a plain call. */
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

  pollStatus(session, task, { ...options, signal: ended.signal }).catch(() => {});

  try {
    // The server answers this when the task ends, and sends the task's questions on it meanwhile.
    return await session.request("tasks/result", { taskId }, { signal: options.signal });
  } finally {
    ended.abort();
    if (options.signal?.aborted) session.request("tasks/cancel", { taskId }, {}).catch(() => {});
  }
}
