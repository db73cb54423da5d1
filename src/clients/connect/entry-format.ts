import type { JsonObject } from "../../shared/json.ts";

/** Short, since clients put it before every tool's name. */
export const ENTRY_NAME = "mm";

/** Which of a client's variables reach a server. */
type Forwarding =
  | { kind: "everything" }
  | { kind: "nothing" }
  /** Those that this field of the entry lists. */
  | { kind: "list"; field: string }
  /** Those that the entry's `env` refers to. With `hasDefault`, one that is unset arrives empty. */
  | { kind: "reference"; write(name: string): string; hasDefault: boolean };

/** How a client is told to start `serve`. */
export interface Wiring {
  /** The path of the object that holds the servers of its user file. */
  list(file: JsonObject): string[];
  /** What a new entry needs besides its command. */
  fixed?: JsonObject;
  /** Its `command` is a list, with the arguments in it. */
  hasCommandList?: true;
  forwarding: Forwarding;
  /** The variable that moves its files, where `serve` reads its rules. */
  homeVariable?: string;
  readsMcpJson?: true;
  /** It puts a server's questions to the user, which asking first needs. */
  canAsk?: true;
}

export const MCP_SERVERS: Wiring["list"] = () => ["mcpServers"];

export const byReference = {
  editor: { kind: "reference", write: (name) => `\${env:${name}}`, hasDefault: false },
  shell: { kind: "reference", write: (name) => `\${${name}:-}`, hasDefault: true },
} satisfies Record<string, Forwarding>;
