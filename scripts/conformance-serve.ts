// Runs the official suite's server scenarios against `serve --http`, in front of test/conformance/server.js.
import { createServer, request } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { sandbox } from "../test/support/sandbox.ts";
import { REVISIONS, servedOverHttp } from "../test/support/serve.ts";
import { listen, ROOT } from "../test/support/servers.ts";

const box = sandbox({
  s: { command: process.execPath, args: [join(ROOT, "test/conformance/server.js")] },
});
await box.cli("list");
const serving = await servedOverHttp(box, "--direct");

// The suite can't send a token. This adds one, and leaves any Host or Origin but its own as it is.
const front = createServer((incoming, outgoing) => {
  const moved = JSON.stringify(incoming.headers).replaceAll(
    `:${port}`,
    `:${new URL(serving.url).port}`,
  );
  const headers = { ...JSON.parse(moved), ...serving.headers };
  const inner = request(serving.url, { method: incoming.method, headers }, (answer) => {
    outgoing.writeHead(answer.statusCode ?? 500, answer.headers).flushHeaders();
    pipeline(answer, outgoing, () => {});
  });
  outgoing.on("close", () => inner.destroy());
  incoming.pipe(inner.on("error", () => outgoing.destroy()));
});
const port = await listen(front);

const suite = join(ROOT, "node_modules/.bin/conformance");
const given = process.argv.slice(2);
for (const run of given.length > 0
  ? [given]
  : REVISIONS.map((revision) => ["--requirements", revision])) {
  const url = `http://127.0.0.1:${port}/mcp`;
  const { stdout, stderr } = await box.run(process.execPath, [
    suite,
    "server",
    "--url",
    url,
    ...run,
  ]);
  const output = stripVTControlCharacters(stderr + stdout);
  console.log(`# ${run.join(" ")}\n${output.slice(Math.max(0, output.search(/=== .*SUMMARY/)))}`);
}
front.close().closeAllConnections();
await serving[Symbol.asyncDispose]();
box[Symbol.dispose]();
