// On a real disk that is nearly full: a small tmpfs, in a mount namespace of the test's own.

import { expect, test } from "vitest";
import { STORE, setKey } from "../support/canary.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const DISK_KB = 512;

/** Copies the home to the small disk, fills it, runs the command, and copies the home back. */
const ON_SMALL_DISK = `
  free_kb=$1; shift
  cp -a "$HOME" "$HOME.copy"
  mount -t tmpfs -o size=${DISK_KB}k tmpfs "$HOME"
  cp -a "$HOME.copy/." "$HOME"
  head -c $((free_kb * 1024)) /dev/zero > "$HOME/spare"
  cat /dev/zero > "$HOME/filler" 2> /dev/null
  rm "$HOME/spare"
  "$@"; code=$?
  rm -r "$HOME/filler" "$HOME.copy"
  cp -a "$HOME" "$HOME.copy"
  umount "$HOME" && rm -r "$HOME" && mv "$HOME.copy" "$HOME"
  exit $code`;

function runWithFreeSpace(box, freeKb, words) {
  const command = ["sh", "-c", ON_SMALL_DISK, "sh", String(freeKb), process.execPath, CLI];

  return box.run("unshare", ["-rm", ...command, ...words], { input: "a-new-key" });
}

async function homeWithLargeFiles() {
  const entry = { command: "x", env: { TOKEN: "${TOKEN}" }, description: "long ".repeat(40) };
  const names = Array.from({ length: 40 }, (_, index) => `s${index}`);
  const box = sandbox(Object.fromEntries(names.map((name) => [name, entry])));

  box.write("~/.claude.json", { mcpServers: {}, history: "line ".repeat(3000) });
  await setKey(box, "s1", "TOKEN", "k".repeat(12_000));

  return box;
}

test.for([
  { words: ["disable", "s0"], file: "~/.pi/agent/mcp.json" },
  { words: ["secret", "set", "s0", "TOKEN"], file: STORE },
  { words: ["connect", "claude-code", "--yes"], file: "~/.claude.json" },
])("$words saves a whole file or fails, however little space is free", async ({ words, file }) => {
  using box = await homeWithLargeFiles();
  const before = box.read(file);
  let freeKb = 0;

  for (; freeKb < DISK_KB / 2; freeKb += 8) {
    const { code, stderr } = await runWithFreeSpace(box, freeKb, words);
    if (code === 0) break;

    expect(stderr).toContain("Nothing was changed");
    expect(box.read(file)).toBe(before);
  }

  expect(freeKb).toBeGreaterThan(8);
  expect(box.read(file).length).toBeGreaterThan(before.length);
  expect(() => box.json(file)).not.toThrow();
});

test("a result that doesn't fit in the file that it is sent to fails the command", async () => {
  using box = sandbox({ s: fixture() });
  const script = 'mkdir small && mount -t tmpfs -o size=64k tmpfs small && "$@" > small/out';
  const call = [process.execPath, CLI, "call", "s", "big", '{"bytes": 1000000}'];

  const { code, stderr } = await box.run("unshare", ["-rm", "sh", "-c", script, "sh", ...call]);

  expect(stderr).toContain("its output could not be written whole (ENOSPC)");
  expect(code).toBe(1);
});
