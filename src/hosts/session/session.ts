// The background process of a session.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import manifest from "../../../package.json" with { type: "json" };
import type { Answer } from "../../shared/dialog.ts";
import { findPlaces, type Places } from "../../shared/files/places.ts";
import { deleteOldFiles } from "../../shared/files/prune.ts";
import { writeOwnJson } from "../../shared/files/write.ts";
import { DAY_MS } from "../../shared/limits.ts";
import { errorCode, getErrorMessage, toProblem, UsageFailure } from "../../shared/problem.ts";
import { createOperations, type ShellCaller } from "../cli/operations.ts";
import { installProxyFetch } from "../cli/proxy.ts";
import { describeSkippedEntries } from "../cli/skipped-entries.ts";
import { KeptServer } from "./kept-server.ts";
import {
  type CallerMessage,
  type OperationRequest,
  type Request,
  receiveMessages,
  type SessionStatus,
  sendMessage,
} from "./messages.ts";
import {
  getRecordPath,
  getRecordsFolder,
  RECORD_VERSION,
  readRecord,
  type SessionRecord,
} from "./records.ts";

const IDLE_MINUTES_VARIABLE = "MCP_SESSION_IDLE_MINUTES";
const DEFAULT_IDLE_MINUTES = 30;
const CHECK_MS = 1000;
const RECORD_KEPT_MS = 30 * DAY_MS;

/** A socket's whole path may have 104 bytes on macOS. */
const LONGEST_TEMPORARY_FOLDER = 70;

/** Each process has an address of its own, so that one which is ending can't delete its successor's. */
function createAddress(): string {
  if (process.platform === "win32") return `\\\\.\\pipe\\mcp-manager-${randomUUID()}`;

  const parent = Buffer.byteLength(tmpdir()) > LONGEST_TEMPORARY_FOLDER ? "/tmp" : tmpdir();

  try {
    // Only this user can enter the new folder.
    return join(mkdtempSync(join(parent, "mcp-session-")), "socket");
  } catch (error) {
    throw new Error(
      `The temporary folder ${parent} can't hold its socket (${errorCode(error)}). TMPDIR must name a folder that you can write to`,
    );
  }
}

class Session {
  readonly #record: SessionRecord;
  readonly #servers = new Map<string, KeptServer>();
  readonly #listener: Server = createServer((socket) => this.#accept(socket));
  #openRequests = 0;
  #lastUsed = Date.now();
  #ending: Promise<void> | undefined;

  constructor(record: SessionRecord) {
    this.#record = record;
  }

  async listen(): Promise<void> {
    await once(this.#listener.listen(this.#record.socket), "listening");
  }

  get idleMs(): number {
    return this.#openRequests > 0 ? 0 : Date.now() - this.#lastUsed;
  }

  #accept(socket: Socket): void {
    const closed = new AbortController();
    let onAnswer: ((answer: Answer | undefined) => void) | undefined;
    let hasRequest = false;

    const notify = (text: string): void => sendMessage(socket, { kind: "notice", text });
    const caller: ShellCaller = {
      signal: closed.signal,
      onProgress: (progress) => sendMessage(socket, { kind: "progress", progress }),
      onNotice: notify,
      onRestart: notify,
      ask: (dialog) =>
        new Promise((resolve) => {
          onAnswer = resolve;
          sendMessage(socket, { kind: "question", dialog });
          if (closed.signal.aborted) resolve(undefined);
        }),
    };

    socket.once("close", () => {
      closed.abort();
      onAnswer?.(undefined);
    });

    receiveMessages<CallerMessage>(socket, (message) => {
      if (message.kind === "answer") return onAnswer?.(message.answer);
      if (hasRequest || message.token !== this.#record.token) return void socket.destroy();

      hasRequest = true;
      this.#answer(message, caller).then(
        (value) => sendMessage(socket, { kind: "result", value }),
        (error: unknown) => {
          // Our own end cut it short. The caller learns that when the socket closes.
          if (this.#ending) return;

          sendMessage(socket, {
            kind: "error",
            problem: toProblem(error),
            isUsage: error instanceof UsageFailure,
          });
        },
      );
    });
  }

  async #answer(request: Request, caller: ShellCaller): Promise<unknown> {
    if (request.kind === "status") return this.#getStatus();
    if (request.kind === "end" || this.#ending) return this.end();

    this.#openRequests++;

    try {
      return await this.#runOperation(
        request,
        request.canAsk ? caller : { ...caller, ask: undefined },
      );
    } finally {
      this.#openRequests--;
      this.#lastUsed = Date.now();
    }
  }

  #getStatus(): SessionStatus {
    const running = [...this.#servers].filter(([, { isRunning }]) => isRunning);

    return { servers: running.map(([name]) => name), lastUsed: Date.now() - this.idleMs };
  }

  #runOperation(request: OperationRequest, caller: ShellCaller): Promise<unknown> {
    const { operation, args } = request;
    const [name] = args;
    const server = this.#servers.get(name) ?? new KeptServer(name, this.#record.name);

    this.#servers.set(name, server);

    return server.run(request, caller, (manager) => {
      const notice = describeSkippedEntries(manager, [name]);
      if (notice) caller.onNotice?.(notice);

      return Reflect.apply(createOperations(manager, caller)[operation], undefined, args);
    });
  }

  followConfig(): void {
    for (const server of this.#servers.values()) server.followConfig().catch(() => {});
  }

  /** Exits once every server has stopped, and so never resolves. */
  end(): Promise<void> {
    this.#ending ??= this.#stop().finally(() => process.exit());

    return this.#ending;
  }

  async #stop(): Promise<void> {
    this.#listener.close();
    if (process.platform !== "win32")
      rmSync(dirname(this.#record.socket), { recursive: true, force: true });

    await Promise.allSettled([...this.#servers.values()].map((server) => server.close()));
  }
}

function deleteEndedRecords(places: Places): Promise<void> {
  const folder = getRecordsFolder(places);
  const hasEnded = (file: string): boolean =>
    !existsSync(readRecord(join(folder, file))?.socket ?? "");

  return deleteOldFiles(folder, RECORD_KEPT_MS, hasEnded);
}

/** Tells the command that started this process why it can't run. */
function reportFailure(error: unknown, exit: () => void): void {
  process.send?.(getErrorMessage(error), exit);
}

export async function runSession(name: string): Promise<void> {
  const places = findPlaces(process.cwd(), process.env);
  const path = getRecordPath(places, name);
  let socket: string;

  try {
    socket = createAddress();
  } catch (error) {
    return reportFailure(error, () => process.exit());
  }

  const record: SessionRecord = {
    version: RECORD_VERSION,
    release: manifest.version,
    name,
    folder: places.cwd,
    pid: process.pid,
    socket,
    token: randomUUID(),
  };
  const session = new Session(record);
  const idleLimitMs = (Number(places.env[IDLE_MINUTES_VARIABLE]) || DEFAULT_IDLE_MINUTES) * 60_000;

  installProxyFetch(places);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.on(signal, () => void session.end());

  try {
    await session.listen();
    await writeOwnJson(path, record);
  } catch (error) {
    return reportFailure(error, () => void session.end());
  }

  if (process.connected) process.disconnect();
  void deleteEndedRecords(places);

  setInterval(() => {
    // Without its record, no command could ever reach this session again.
    const isReachable = readRecord(path)?.token === record.token;

    if (isReachable && session.idleMs < idleLimitMs) session.followConfig();
    else void session.end();
  }, CHECK_MS);
}
