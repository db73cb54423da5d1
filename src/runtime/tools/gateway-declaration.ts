const text = { type: "string" };

/** Sent in every request, so every word counts: the whole of it stays under 150 tokens. */
export const GATEWAY = {
  name: "mcp",
  description:
    "Use MCP tools. {} lists servers; {server} its tools; {search} finds tools; {describe} gives a tool's schema; {tool,args} calls it; {connect} starts a server.",
  parameters: {
    type: "object",
    properties: {
      server: text,
      search: text,
      describe: text,
      tool: text,
      args: { type: "string", description: "JSON object" },
      connect: text,
      limit: { type: "integer" },
      includeSchemas: { type: "boolean" },
    },
  },
};
