// Gives a client a task of its own when a server has turned the client's call into one.
// The call itself goes on as any other does. The task only reports on it.
import { randomUUID } from "node:crypto";
import {
  ProtocolErrorCode,
  type Server,
  type ServerExtensionContext,
} from "@modelcontextprotocol/server";
import { type TaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import type { JsonObject } from "../../shared/json.ts";
import { errorCode, getErrorMessage } from "../../shared/problem.ts";
import type { Exchange } from "./exchange.ts";

/** How long a result waits for its client, after the server's own task must have ended. */
const COLLECTION_MS = 10 * 60_000;
const MOST_FINISHED_TASKS = 1000;
/** Asking us costs the server nothing. */
const LONGEST_POLL_MS = 1000;

type TaskState = NonNullable<Awaited<ReturnType<TaskStore["get"]>>>;

interface ServedTask {
  exchange: Exchange;
  /** The fields that never change. */
  handle: JsonObject;
  expiry: NodeJS.Timeout;
  /** Its last status, with its result or its error. */
  outcome?: JsonObject;
}

function describeFailure(error: unknown): JsonObject {
  const code = errorCode(error);

  return {
    status: "failed",
    error: {
      code: typeof code === "number" ? code : ProtocolErrorCode.InternalError,
      message: getErrorMessage(error),
      data: (error as { data?: unknown }).data,
    },
  };
}

function describeRunningTask(exchange: Exchange): JsonObject {
  const inputRequests = exchange.listQuestions();

  return {
    statusMessage: exchange.task?.status,
    ...(Object.keys(inputRequests).length > 0
      ? { status: "input_required", inputRequests }
      : { status: "working" }),
  };
}

export class ServedTasks implements TaskStore {
  readonly #tasks = new Map<string, ServedTask>();
  /** Oldest first. */
  readonly #finished = new Set<string>();
  readonly #extension = new TasksExtension(this);

  /**
   * Makes `server` answer `tasks/get`, `tasks/update` and `tasks/cancel`. The SDK installs an extension only
   * on its high-level server. Its one middleware keeps tasks from other clients, which `Exchange` does here.
   */
  addHandlers(server: Server): void {
    const context: Pick<ServerExtensionContext, "setRequestHandler" | "use"> = {
      setRequestHandler: server.setRequestHandler.bind(server),
      use: () => {},
    };

    server.registerCapabilities({ extensions: { [this.#extension.id]: {} } });
    this.#extension.setup(context as ServerExtensionContext);
  }

  /** Returns the result that tells the client of its task. */
  adopt(exchange: Exchange, result: Promise<JsonObject>): JsonObject {
    const { lifetimeMs = 0, pollMs = LONGEST_POLL_MS } = exchange.task ?? {};
    const taskId = randomUUID();
    const createdAt = new Date().toISOString();
    const ttlMs = Math.ceil(lifetimeMs) + COLLECTION_MS;
    const pollIntervalMs = Math.ceil(Math.min(pollMs, LONGEST_POLL_MS));

    const handle = { taskId, createdAt, lastUpdatedAt: createdAt, ttlMs, pollIntervalMs };
    const expiry = setTimeout(() => this.#forget(taskId), ttlMs).unref();
    this.#tasks.set(taskId, { exchange, handle, expiry });

    result.then(
      (value) => this.#finish(taskId, { status: "completed", result: value }),
      (error: unknown) => this.#finish(taskId, describeFailure(error)),
    );

    return { resultType: "task", ...handle, status: "working" };
  }

  #finish(taskId: string, outcome: JsonObject): void {
    const task = this.#tasks.get(taskId);
    if (!task || task.outcome) return;

    task.outcome = { ...outcome, lastUpdatedAt: new Date().toISOString() };
    this.#finished.add(taskId);

    const [oldest = ""] = this.#finished;
    if (this.#finished.size > MOST_FINISHED_TASKS) this.#forget(oldest);
  }

  #forget(taskId: string): void {
    const task = this.#tasks.get(taskId);

    clearTimeout(task?.expiry);
    task?.exchange.abandon();
    this.#tasks.delete(taskId);
    this.#finished.delete(taskId);
  }

  create(): Promise<never> {
    return Promise.reject(new Error("Only a server's own task becomes a task here"));
  }

  async get(taskId: string): Promise<TaskState | undefined> {
    const task = this.#tasks.get(taskId);

    return (
      task &&
      ({ ...task.handle, ...(task.outcome ?? describeRunningTask(task.exchange)) } as TaskState)
    );
  }

  async update(taskId: string, inputResponses: JsonObject): Promise<boolean> {
    this.#tasks.get(taskId)?.exchange.takeAnswers(inputResponses);

    return this.#tasks.has(taskId);
  }

  async cancel(taskId: string): Promise<boolean> {
    this.#finish(taskId, { status: "cancelled" });
    this.#tasks.get(taskId)?.exchange.abandon();

    return this.#tasks.has(taskId);
  }
}
