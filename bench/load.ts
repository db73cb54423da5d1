import { UsageCounts } from "../src/runtime/usage/record.ts";
import { DAY_MS } from "../src/shared/limits.ts";
import { sandbox } from "../test/support/sandbox.ts";
import { everything, filesystem, memory } from "../test/support/servers.ts";

export type Box = ReturnType<typeof sandbox>;

/** The three reference servers in turn. With `oneDirect`, the first filesystem server is direct. */
export function listReferenceServers(
  count: number,
  oneDirect: boolean = true,
): Record<string, object> {
  const kinds = Object.entries({ files: filesystem, everything, memory });
  const entry = (at: number): [string, object] => {
    const [name, createEntry] = kinds[at % kinds.length] as (typeof kinds)[number];
    return [
      `${name}${Math.floor(at / kinds.length) + 1}`,
      createEntry(at === 0 && oneDirect ? { exposure: "direct" } : {}),
    ];
  };

  return Object.fromEntries(Array.from({ length: count }, (_, at) => entry(at)));
}

/** A scratch home whose tool cache is filled, a dozen servers at a time. */
export async function createCachedHome(
  servers: Record<string, object>,
  top: object = {},
): Promise<Box> {
  const box = sandbox(servers, top);
  const names = Object.keys(servers);
  for (let at = 0; at < names.length; at += 12) {
    const { code, stdout } = await box.cli("list", ...names.slice(at, at + 12));
    if (code !== 0) throw new Error(stdout);
  }
  return box;
}

/** Spreads the calls over 90 days and every tool. The last two days have one line per call, as shell commands write them. */
export async function recordMillionCalls(box: Box): Promise<Box> {
  const tools: { server: string; name: string }[] = JSON.parse(
    (await box.cli("tools", "--json")).stdout,
  );

  for (let daysAgo = 0; daysAgo < 90; daysAgo++) {
    const lastUsed = Date.now() - daysAgo * DAY_MS;
    let text = "";
    let counts = new UsageCounts();

    for (let call = 0; call < 1e6 / 90; call++) {
      const { server, name } = tools[call % tools.length] as (typeof tools)[number];
      counts.add(server, name, {
        calls: 1,
        errors: 0,
        lastUsed,
        ms: { [call % 23]: 1 },
        bytes: { [call % 41]: 1 },
      });

      if (daysAgo < 2) {
        text += counts.toLines();
        counts = new UsageCounts();
      }
    }

    const day = new Date(lastUsed).toISOString().slice(0, 10);
    box.write(`~/.pi/agent/mcp-manager/usage/${day}.jsonl`, text + counts.toLines());
  }

  const rows: { calls: number }[] = JSON.parse((await box.cli("usage", "--json")).stdout);
  if (rows.reduce((sum, { calls }) => sum + calls, 0) < 1e6)
    throw new Error("The record was not read whole");

  return box;
}

/** A ~/.claude.json of about this size: one server, and the history of many prompts. */
export function createClaudeState(bytes: number): string {
  const prompt = JSON.stringify({ display: "Fix the failing test, please ✓", pastedContents: {} });
  const history = Array(Math.floor(bytes / (Buffer.byteLength(prompt) + 1))).fill(prompt);

  return `{"mcpServers":{"notes":{"command":"true"}},"projects":{"/old":{"history":[${history}]}}}`;
}
