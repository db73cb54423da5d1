// Node can't make a certificate, so this needs openssl.
import { createServer } from "node:https";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { listen } from "../support/servers.ts";

async function createSelfSignedServer(box) {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
  const files = ["-keyout", "key.pem", "-out", "cert.pem"];

  await box.run("openssl", ["req", "-x509", "-subj", "/CN=test", ...key, ...files]);

  return createServer({ key: box.read("key.pem"), cert: box.read("cert.pem") });
}

test("doctor names a self-signed certificate, and how to trust it", async () => {
  using box = sandbox();
  await using server = await createSelfSignedServer(box);
  box.servers({ tls: { url: `https://127.0.0.1:${await listen(server)}/mcp` } });

  const { stdout, code } = await box.cli("doctor");

  expect(stdout).toMatch(/✗ tls:.*TLS certificate.*\n.*self-signed.*\n.*NODE_EXTRA_CA_CERTS/);
  expect(stdout).toMatch(/From {2}.*mcp\.json:\d+/);
  expect(stdout).not.toMatch(/^\s+at /m);
  expect(code).toBe(1);
});
