export interface Flag {
  help: string;
  /** The name of its value. A flag without one is a switch. */
  value?: string;
  short?: string;
  multiple?: true;
  /** The kind of server that it is for. Absent for a flag that suits both. */
  only?: "stdio" | "http";
}

/** Every flag of `pi mcp add`, and ours. */
export const ADD_FLAGS: Record<string, Flag> = {
  local: { short: "l", help: "save to this project's .pi/mcp.json" },
  url: { value: "url", help: "the server's address, if it has no command" },
  transport: { value: "type", short: "t", help: "stdio, http or sse" },
  env: {
    value: "KEY=VALUE",
    short: "e",
    multiple: true,
    only: "stdio",
    help: "an environment variable (repeatable)",
  },
  cwd: { value: "folder", only: "stdio", help: "the program's working folder" },
  header: {
    value: "KEY=VALUE",
    short: "H",
    multiple: true,
    only: "http",
    help: "a request header (repeatable)",
  },
  "bearer-token-env-var": {
    value: "NAME",
    only: "http",
    help: "send this variable as a bearer token",
  },
  "oauth-client-id": {
    value: "id",
    only: "http",
    help: "the ID of an OAuth client you registered",
  },
  "oauth-client-secret": {
    value: "secret",
    only: "http",
    help: "that client's secret, ${NAME} or !command",
  },
  "oauth-callback-port": {
    value: "port",
    only: "http",
    help: "a fixed port for the sign-in redirect",
  },
  "oauth-client-name": {
    value: "name",
    only: "http",
    help: "the OAuth client name to register with",
  },
  "oauth-client-registration": {
    value: "mode",
    only: "http",
    help: "how to register: auto, cimd or dcr",
  },
  exposure: { value: "mode", help: "a mode from `mcp-manager help expose`" },
  description: { value: "text", help: "what the server offers, in a sentence" },
  pick: { value: "number", help: "with -, which alternative to add" },
  replace: { help: "replace a server of the same name" },
  "dry-run": { help: "show the change, and save nothing" },
};
