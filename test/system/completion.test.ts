// Tab, in the real shells.
import { expect, test } from "vitest";
import { findProgram } from "../support/programs.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";
import { runInPty } from "../support/terminal.ts";

test.each([
  ["bash", ["--norc"], "source <(mcp-manager completion bash)"],
  ["zsh", ["-f"], "autoload compinit; compinit -u; source <(mcp-manager completion zsh)"],
  ["fish", ["--no-config", "--features=no-query-term"], "mcp-manager completion fish | source"],
])(
  "%s completes a command, a server, a tool, a parameter and its value",
  async (shell, flags, setUp) => {
    const echo = {
      name: "echo",
      inputSchema: { type: "object", properties: { order: { enum: ["up", "down"] } } },
    };
    using box = sandbox({ notes: fixture({ only: true, tools: [echo] }) });
    box.write("~/bin/mcp-manager", `#!/bin/sh\nexec ${process.execPath} ${CLI} "$@"\n`, {
      mode: 0o755,
    });
    box.env.PATH = `${box.path("~/bin")}:${box.env.PATH}`;
    await box.cli("tools");

    await using terminal = runInPty(box, findProgram(shell), flags);
    terminal.press(`${setUp}\r`);
    terminal.press("mcp-manager cal\tno\te\tor\td\t\r");
    await terminal.sees('{"order":"down"}');

    expect(terminal.output()).not.toContain("error");
  },
);
