// Runs the official suite's server scenarios against `serve --http`, in front of test/conformance/server.js.
import { createServer, request } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { sandbox } from "../test/support/sandbox.ts";
import { REVISIONS, startServeOverHttp } from "../test/support/serve.ts";
import { listen, ROOT } from "../test/support/servers.ts";

const box = sandbox({
  s: { command: process.execPath, args: [join(ROOT, "test/conformance/server.js")] },
});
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
const runs =
  customArgs.length > 0 ? [customArgs] : REVISIONS.map((revision) => ["--requirements", revision]);

for (const run of runs) {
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

proxy.close().closeAllConnections();
await serving[Symbol.asyncDispose]();
box[Symbol.dispose]();
