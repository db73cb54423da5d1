// Against real gnome-keyring, on a D-Bus session of the test's own.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import {
  CANARY,
  findFilesContaining,
  readServerVariable,
  STORE,
  setKey,
} from "../support/canary.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const KEYED_SERVER = fixture({}, { env: { TOKEN: "${TOKEN}" } });
const KEYCHAIN = { settings: { secretStore: "keychain" } };
const testOnLinux = test.runIf(process.platform === "linux");

async function stopProcess(child) {
  const wasRunning = child.kill();
  if (wasRunning) await once(child, "exit");
}

async function startKeyring(box) {
  // With no folder of services, the bus starts no daemon or dialog by itself.
  const config = `<busconfig><type>session</type><listen>unix:path=${box.root}/bus</listen>
    <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`;
  const bus = box.start("dbus-daemon", [
    `--config-file=${box.write("../bus.conf", config)}`,
    "--print-address",
  ]);
  [box.env.DBUS_SESSION_BUS_ADDRESS] = await once(createInterface(bus.stdout), "line");

  const daemon = box.start("gnome-keyring-daemon", [
    "--foreground",
    "--unlock",
    "--components=secrets",
  ]);
  daemon.stdin.end("password");

  const service = ["--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"];
  const send = (method, argument) =>
    box.run("dbus-send", [...service, `org.freedesktop.Secret.Service.${method}`, argument]);
  await expect
    .poll(async () => (await send("ReadAlias", "string:default")).stdout)
    .toContain("login");

  const runSecretTool = (...words) => box.run("secret-tool", [...words, "service", "mcp-manager"]);

  return {
    lock: () => send("Lock", "array:objpath:/org/freedesktop/secrets/collection/login"),
    items: async () => (await runSecretTool("search", "--all")).stdout,
    clear: () => runSecretTool("clear"),
    async [Symbol.asyncDispose]() {
      await Promise.all([daemon, bus].map(stopProcess));
    },
  };
}

testOnLinux(
  "a key goes to the keychain and to no file, and leaves with `secret remove`",
  async () => {
    using box = sandbox({ s: KEYED_SERVER, t: KEYED_SERVER }, KEYCHAIN);
    await using keychain = await startKeyring(box);
    const key = `${CANARY} größe\nsecond line`;

    for (const server of ["s", "t"])
      expect((await setKey(box, server, "TOKEN", key)).stdout).toContain("in the keychain");
    expect(await readServerVariable(box, "s", "TOKEN")).toBe(key);
    expect((await box.cli("list")).code).toBe(0);
    expect(findFilesContaining(box)).toEqual([]);

    for (const server of ["s", "t"]) await box.cli("secret", "remove", server, "TOKEN");
    expect(await keychain.items()).toBe("");
  },
);

testOnLinux(
  "`secret move` moves literal and stored keys to the keychain, and can be undone",
  async () => {
    using box = sandbox({ s: KEYED_SERVER, t: fixture({}, { env: { TOKEN: `${CANARY}-2` } }) });
    await using _ = await startKeyring(box);

    await setKey(box, "s", "TOKEN");
    box.servers(box.json().mcpServers, KEYCHAIN);
    const original = box.read();
    await box.cli("secret", "move");
    expect(await readServerVariable(box, "s", "TOKEN")).toBe(CANARY);
    expect(await readServerVariable(box, "t", "TOKEN")).toBe(`${CANARY}-2`);
    expect(findFilesContaining(box)).toEqual([]);

    await box.cli("undo");
    expect(box.read()).toBe(original);
  },
);

testOnLinux(
  "a locked keychain and a missing key get different messages, and neither falls back to the environment",
  async () => {
    using box = sandbox({ s: KEYED_SERVER, t: KEYED_SERVER }, KEYCHAIN);
    box.env.TOKEN = "another-account";
    await using keychain = await startKeyring(box);

    await setKey(box, "s", "TOKEN");
    await keychain.clear();
    expect((await box.cli("list", "s")).stdout).toContain("TOKEN is missing from the keychain");

    for (const server of ["s", "t"]) await setKey(box, server, "TOKEN");
    await keychain.lock();
    const stored = box.read(STORE);
    expect((await box.cli("list")).stdout.match(/The keychain is locked/g)).toHaveLength(2);

    const config = box.read();
    for (const refused of [
      await setKey(box, "s", "TOKEN", "newer"),
      await box.cli("secret", "remove", "s", "TOKEN"),
      await box.cli("add", "u", "--env", "TOKEN=newer", "--", "true"),
    ])
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("is locked") });
    expect(box.read(STORE)).toBe(stored);
    expect(box.read()).toBe(config);
    expect(box.starts()).toEqual([]);
  },
);

testOnLinux("a key that the keychain would cut short is refused", async () => {
  using box = sandbox({ s: KEYED_SERVER }, KEYCHAIN);
  await using keychain = await startKeyring(box);

  expect((await setKey(box, "s", "TOKEN", "k".repeat(20_000))).stderr).toContain(
    "did not keep the whole key",
  );
  expect(await keychain.items()).toBe("");
  expect(box.exists(STORE)).toBe(false);
});

testOnLinux(
  "with no keychain, nothing falls back to a file; a project can't choose the store",
  async () => {
    using box = sandbox({ s: KEYED_SERVER }, KEYCHAIN);
    box.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${box.root}/none`;
    box.trust();
    box.write(".pi/mcp.json", { settings: { secretStore: "file" } });

    expect((await setKey(box, "s", "TOKEN")).stderr).toContain("The keychain can't be reached");
    expect(findFilesContaining(box)).toEqual([]);
  },
);

testOnLinux("an import recognises a server by its key in the keychain", async () => {
  using box = sandbox({}, KEYCHAIN);
  await using _keychain = await startKeyring(box);
  const writeCursorKey = (key) =>
    box.write("~/.cursor/mcp.json", { mcpServers: { s: { command: "x", env: { TOKEN: key } } } });
  const readImportStatus = async () =>
    JSON.parse((await box.cli("import", "--json")).stdout).servers[0].status;

  writeCursorKey("FAKE-first-0001");
  expect((await box.cli("import", "--yes")).stderr).toContain("in the keychain");
  expect(await readImportStatus()).toBe("present");

  writeCursorKey("FAKE-other-0002");
  expect(await readImportStatus()).toBe("conflict");
});
