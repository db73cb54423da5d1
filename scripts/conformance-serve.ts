// Runs the official suite's server scenarios against `serve --http`, in front of the servers in test/conformance/.

import { createServer, request } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { createSkill, publishSkills, skillServer, taskServer } from "../test/support/extensions.ts";
import { sandbox } from "../test/support/sandbox.ts";
import { REVISIONS, startServeOverHttp } from "../test/support/serve.ts";
import { listen, ROOT } from "../test/support/servers.ts";

/** docs/serving.md gives the reason for each. Any other failure fails this script, and so does a pass of one of these. */
const EXPECTED_FAILURES = [
  "server-stateless",
  "input-required-result-basic-list-roots",
  "input-required-result-multiple-input-requests",
  "tasks-required-task-error",
];

const STANDARD_RUNS = [
  ...REVISIONS.map((revision) => ["--requirements", revision]),
  ...["enumeration", "manifest", "directory"].map((name) => [
    "--scenario",
    `sep-2640-skills-${name}`,
  ]),
];

const createEntry = (file: string): object => ({
  command: process.execPath,
  args: [join(ROOT, "test/conformance", file)],
});

const box = sandbox({
  s: createEntry("server.js"),
  t: createEntry("stateless-server.js"),
  docs: skillServer(),
  jobs: taskServer(),
});
publishSkills(box, { style: createSkill("style", "Write plainly.", { "more/notes.md": "Notes" }) });
await box.cli("list");
const serving = await startServeOverHttp(box, "--direct");

// The suite can't send a token. This proxy adds one.
// It rewrites only its own port in Host and Origin, so the suite's tests of foreign hosts still work.
const proxy = createServer((incoming, outgoing) => {
  const headersJson = JSON.stringify(incoming.headers).replaceAll(
    `:${port}`,
    `:${new URL(serving.url).port}`,
  );
  const headers = { ...JSON.parse(headersJson), ...serving.headers };

  const forwarded = request(serving.url, { method: incoming.method, headers }, (answer) => {
    outgoing.writeHead(answer.statusCode ?? 500, answer.headers).flushHeaders();
    pipeline(answer, outgoing, () => {});
  });

  outgoing.on("close", () => forwarded.destroy());
  incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
});
const port = await listen(proxy);

const suite = join(ROOT, "node_modules/.bin/conformance");
const customArgs = process.argv.slice(2);
const runs = customArgs.length > 0 ? [customArgs] : STANDARD_RUNS;

/** The suite doesn't score its extensions' scenarios, but we do. We skip only those that it marks as pending. */
function listFailures([flag, subject = ""]: string[], summary: string, code: number): string[] {
  if (flag === "--scenario") return code === 0 && /Passed: [1-9]/.test(summary) ? [] : [subject];
  if (!/^✓/m.test(summary)) return [`everything in ${subject}`];

  return [...summary.matchAll(/^✗ (\S+):/gm)]
    .map(([, name = ""]) => name)
    .filter((name) => !summary.includes(` ${name} (pending)`));
}

const failed: string[] = [];

for (const run of runs) {
  const url = `http://127.0.0.1:${port}/mcp`;
  const { stdout, stderr, code } = await box.run(process.execPath, [
    suite,
    "server",
    "--url",
    url,
    ...run,
  ]);
  const output = stripVTControlCharacters(stderr + stdout);
  const summary = output.slice(Math.max(0, output.search(/=== .*SUMMARY|Test Results:/)));

  console.log(`# ${run.join(" ")}\n${summary}`);
  failed.push(...listFailures(run, summary, code));
}

if (customArgs.length === 0 && failed.toSorted().join() !== EXPECTED_FAILURES.toSorted().join()) {
  console.error(`These failed: ${failed.join(", ")}. Expected: ${EXPECTED_FAILURES.join(", ")}.`);
  process.exitCode = 1;
}

proxy.close().closeAllConnections();
await serving[Symbol.asyncDispose]();
box[Symbol.dispose]();
