// These choices are kept in the environment, so that they survive Pi's /reload and apply to subagents and shells too.
export const PROFILE_VARIABLE = "MCP_PROFILE";
export const PAUSED_VARIABLE = "MCP_PAUSED";
