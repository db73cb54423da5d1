// What a shell command can ask of the servers. The first argument is a server's name, and all values are JSON.
// So the manager that answers may be the command's own, or that of a session in another process.
import type { Caller } from "../../runtime/calls/caller.ts";
import type { Manager } from "../../runtime/manager.ts";
import type { Tool, ToolResult } from "../../shared/catalog.ts";
import type { JsonObject } from "../../shared/json.ts";

/** The terminal of whoever gave the command. */
export type ShellCaller = Pick<Caller, "ask" | "signal" | "onProgress" | "onNotice" | "onRestart">;

export interface Operations {
  findTool(server: string, name: string): Promise<Tool>;
  callTool(server: string, name: string, args: JsonObject): Promise<ToolResult>;
}

export function createOperations(manager: Manager, caller: ShellCaller): Operations {
  return {
    findTool: (server, name) => manager.calls.findTool(server, name, caller.signal),

    // Agents run these commands too, so they may call only the tools that the model may call.
    callTool: (server, name, args) =>
      manager.calls.call({ server, name, args }, { ...caller, kind: "shell", isOneOff: true }),
  };
}
