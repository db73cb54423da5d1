import { spawnSync } from "node:child_process";
import { tmpdir } from "node:os";
import { requirePrograms } from "../support/programs.ts";

const DEBIAN_PACKAGES = {
  "dbus-daemon": "dbus",
  "dbus-send": "dbus",
  "gnome-keyring-daemon": "gnome-keyring",
  "secret-tool": "libsecret-tools",
  fish: "fish",
  zsh: "zsh",
  mount: "mount",
  umount: "mount",
  openssl: "openssl",
  python3: "python3",
  unshare: "util-linux",
};

const CONDA_FORGE_PACKAGES = { uv: "uv", uvx: "uv", pnpm: "pnpm", bun: "bun", bunx: "bun" };

/** Containers often have `unshare`, but forbid its use. The trial mount ends with its process. */
function requireMountNamespace() {
  const mount = ["mount", "-t", "tmpfs", "tmpfs", tmpdir()];
  const { status, stderr } = spawnSync("unshare", ["-rm", ...mount], { encoding: "utf8" });
  if (status === 0) return;

  throw new Error(
    [
      "These tests mount a small disk under `unshare -rm`, which this system refuses:",
      `  ${stderr.trim()}`,
      "Run them on a system that allows user namespaces.",
    ].join("\n"),
  );
}

export function setup() {
  requirePrograms(DEBIAN_PACKAGES);
  requirePrograms(CONDA_FORGE_PACKAGES, "conda-forge");
  requireMountNamespace();
}
