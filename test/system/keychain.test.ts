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

const keyed = fixture({}, { env: { TOKEN: "${TOKEN}" } });
const KEYCHAIN = { settings: { secretStore: "keychain" } };
const onLinux = test.runIf(process.platform === "linux");

async function keyring(box) {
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
  const tool = (...words) => box.run("secret-tool", [...words, "service", "mcp-manager"]);
  return {
    lock: () => send("Lock", "array:objpath:/org/freedesktop/secrets/collection/login"),
    items: async () => (await tool("search", "--all")).stdout,
    clear: () => tool("clear"),
    async [Symbol.asyncDispose]() {
      await Promise.all([daemon, bus].map((child) => child.kill() && once(child, "exit")));
    },
  };
}

onLinux("a key goes to the keychain and to no file, and leaves with `secret remove`", async () => {
  using box = sandbox({ s: keyed, t: keyed }, KEYCHAIN);
  await using keychain = await keyring(box);
  const key = `${CANARY} größe\nsecond line`;
  for (const server of ["s", "t"])
    expect((await setKey(box, server, "TOKEN", key)).stdout).toContain("in the keychain");
  expect([
    await readServerVariable(box, "s", "TOKEN"),
    (await box.cli("list")).code,
    findFilesContaining(box),
  ]).toEqual([key, 0, []]);
  for (const server of ["s", "t"]) await box.cli("secret", "remove", server, "TOKEN");
  expect(await keychain.items()).toBe("");
});

onLinux("`secret move` takes literal and stored keys there, and can be undone", async () => {
  using box = sandbox({ s: keyed, t: fixture({}, { env: { TOKEN: `${CANARY}-2` } }) });
  await using _ = await keyring(box);
  await setKey(box, "s", "TOKEN");
  box.servers(box.json().mcpServers, KEYCHAIN);
  const original = box.read();
  await box.cli("secret", "move");
  expect([
    await readServerVariable(box, "s", "TOKEN"),
    await readServerVariable(box, "t", "TOKEN"),
    findFilesContaining(box),
  ]).toEqual([CANARY, `${CANARY}-2`, []]);
  await box.cli("undo");
  expect(box.read()).toBe(original);
});

onLinux("locked is told from missing, and the environment stands in for neither", async () => {
  using box = sandbox({ s: keyed, t: keyed }, KEYCHAIN);
  box.env.TOKEN = "another-account";
  await using keychain = await keyring(box);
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
  expect([box.read(STORE), box.read(), box.starts()]).toEqual([stored, config, []]);
});

onLinux("a key that the keychain would cut short is refused", async () => {
  using box = sandbox({ s: keyed }, KEYCHAIN);
  await using keychain = await keyring(box);
  expect((await setKey(box, "s", "TOKEN", "k".repeat(20_000))).stderr).toContain(
    "did not keep the whole key",
  );
  expect([await keychain.items(), box.exists(STORE)]).toEqual(["", false]);
});

onLinux(
  "with no keychain, nothing falls back to a file; a project can't choose the store",
  async () => {
    using box = sandbox({ s: keyed }, KEYCHAIN);
    box.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${box.root}/none`;
    box.trust();
    box.write(".pi/mcp.json", { settings: { secretStore: "file" } });
    expect((await setKey(box, "s", "TOKEN")).stderr).toContain("The keychain can't be reached");
    expect(findFilesContaining(box)).toEqual([]);
  },
);

onLinux("an import knows a server again by its key in the keychain", async () => {
  using box = sandbox({}, KEYCHAIN);
  await using _keychain = await keyring(box);
  const inCursor = (key) =>
    box.write("~/.cursor/mcp.json", { mcpServers: { s: { command: "x", env: { TOKEN: key } } } });
  const status = async () =>
    JSON.parse((await box.cli("import", "--json")).stdout).servers[0].status;
  inCursor("FAKE-first-0001");
  expect((await box.cli("import", "--yes")).stderr).toContain("in the keychain");
  expect(await status()).toBe("present");
  inCursor("FAKE-other-0002");
  expect(await status()).toBe("conflict");
});
