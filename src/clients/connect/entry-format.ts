import type { JsonObject } from "../../shared/json.ts";

/** The name of our entry in other clients. It is short, since they put it before every tool's name. */
export const ENTRY_NAME = "mm";

/** Which of its environment variables a client passes on to a server. */
type Forwarding =
  | { kind: "everything" }
  | { kind: "nothing" }
  /** Those that this field of the entry lists. */
  | { kind: "list"; field: string }
  /** Those that the entry's `env` refers to. With `hasDefault`, one that is unset arrives empty. */
  | { kind: "reference"; formatReference(name: string): string; hasDefault: boolean };

/** How to write the entry that makes a client start `serve`. */
export interface ConnectFormat {
  /** The path of the object that holds the servers of the client's user file. */
  getServerListPath(file: JsonObject): string[];
  /** What a new entry needs besides its command. */
  requiredFields?: JsonObject;
  /** Its `command` is a list, with the arguments in it. */
  hasCommandList?: true;
  forwarding: Forwarding;
  /** It is a desktop app, or has one, so it may lack the shell's PATH. */
  mayStartOutsideShell?: true;
  /** The variable that moves the client's files. `serve` needs it to find the client's rules. */
  homeVariable?: string;
  readsMcpJson?: true;
  /** The client shows a server's questions to the user. Tools that ask first need this. */
  canAsk?: true;
}

export const MCP_SERVERS: ConnectFormat["getServerListPath"] = () => ["mcpServers"];

export const EDITOR_REFERENCES: Forwarding = {
  kind: "reference",
  formatReference: (name) => `\${env:${name}}`,
  hasDefault: false,
};

export const SHELL_REFERENCES: Forwarding = {
  kind: "reference",
  formatReference: (name) => `\${${name}:-}`,
  hasDefault: true,
};
