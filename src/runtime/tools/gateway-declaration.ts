const STRING = { type: "string" };

/** This is sent in every request to the model, so all of it must stay under 150 tokens. */
export const GATEWAY = {
  name: "mcp",
  description:
    "Use MCP tools. {} lists servers; {server} its tools; {search} finds tools; {describe} gives a tool's schema; {tool,args} calls it; {connect} starts a server.",
  parameters: {
    type: "object",
    properties: {
      server: STRING,
      search: STRING,
      describe: STRING,
      tool: STRING,
      args: { type: "string", description: "JSON object" },
      connect: STRING,
      limit: { type: "integer" },
      includeSchemas: { type: "boolean" },
    },
  },
};

/** Only a user whose servers have skills pays for these words. */
export const GATEWAY_WITH_SKILLS = {
  ...GATEWAY,
  description: `${GATEWAY.description} {skill} loads a skill; {skill,file} reads one of its files.`,
  parameters: {
    ...GATEWAY.parameters,
    properties: { ...GATEWAY.parameters.properties, skill: STRING, file: STRING },
  },
};
