import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT } from "./servers.ts";
import { runInPty } from "./terminal.ts";

/** `npm run test:pi-1.4` points this at the oldest Pi that we support. */
export const PI = process.env.TEST_PI ?? join(ROOT, "node_modules/.bin/pi");
export const isOldestPi = process.env.TEST_PI !== undefined;

/** `npm run test:bun` points this at Bun, for which Pi has an entry of its own. */
const BUN = process.env.TEST_BUN;
export const isBun = BUN !== undefined;
const [RUNTIME, ENTRY] = isBun
  ? [BUN, join(ROOT, "node_modules/@earendil-works/pi-coding-agent/dist/bun/cli.js")]
  : [process.execPath, PI];

export const MODEL_FLAGS = ["--provider", "loopback", "--model", "scripted"];
export const EXTENSION_FLAGS = ["-e", ROOT];

export const runPi = (box, args, options = {}) => box.run(RUNTIME, [ENTRY, ...args], options);

/** One prompt in print mode, with our extension. */
export const ask = (box, prompt = "Go", ...flags) =>
  runPi(box, [...EXTENSION_FLAGS, ...MODEL_FLAGS, ...flags, "-p", prompt]);

export async function interactivePi(box, flags = [], options = {}) {
  const terminal = runInPty(box, RUNTIME, [ENTRY, ...EXTENSION_FLAGS, ...MODEL_FLAGS, ...flags], {
    columns: 100,
    rows: 32,
    ...options,
  });
  // Pi draws its editor early, but ignores Enter until it has listed the extensions.
  if (options.ready) await terminal.sees(options.ready);
  else await terminal.until(() => terminal.output().includes("[Extensions]"));

  return Object.assign(terminal, {
    /** Sends a line from Pi's editor. Pasting it keeps the completion menu from taking the Enter. */
    async submit(line) {
      terminal.paste(`${line} `);
      await terminal.sees(line);
      terminal.press("enter");
    },
  });
}

/** Pi in RPC mode. `answer` replies to its dialogs. */
export function rpcPi(box, flags = [], answer = () => ({ cancelled: true })) {
  const child = box.start(RUNTIME, [
    ENTRY,
    ...EXTENSION_FLAGS,
    ...MODEL_FLAGS,
    ...flags,
    "--mode",
    "rpc",
  ]);
  const exited = once(child, "exit");
  const events = [];
  const waiting = new Set();
  const write = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);

  child.stderr.resume();
  createInterface({ input: child.stdout }).on("line", (line) => {
    const event = JSON.parse(line);
    events.push(event);
    if (["select", "input", "confirm"].includes(event.method))
      write({ type: "extension_ui_response", id: event.id, ...answer(event) });

    for (const waiter of waiting) {
      if (!waiter.matches(event)) continue;
      waiting.delete(waiter);
      waiter.resolve(event);
    }
  });

  const next = (matches) => new Promise((resolve) => waiting.add({ matches, resolve }));
  let count = 0;
  const send = (message) => {
    const id = String(++count);
    write({ ...message, id });
    return next((event) => event.type === "response" && event.id === id);
  };

  return {
    pid: child.pid,
    events,
    send,
    next,
    notices: () => events.filter(({ method }) => method === "notify").map(({ message }) => message),
    command: (message) => send({ type: "prompt", message }),
    turn: (message = "Go") =>
      Promise.all([
        next(({ type }) => type === "agent_settled"),
        send({ type: "prompt", message }),
      ]),
    async [Symbol.asyncDispose]() {
      child.stdin.end();
      await exited;
    },
  };
}
