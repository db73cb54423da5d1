import { execFileSync } from "node:child_process";
import { expect } from "vitest";

const readNpmConfig = (key) =>
  execFileSync("npm", ["config", "get", key], { encoding: "utf8" }).trim();

const inherited = Object.entries(process.env).filter(([name]) =>
  /^(?:PATH|NODE_EXTRA_CA_CERTS|\w+_proxy)$/i.test(name),
);
const settings = ["cache", "registry", "userconfig", "globalconfig"].map((key) => [
  `npm_config_${key}`,
  readNpmConfig(key),
]);

/** What npm needs in a sandbox to reach its registry. */
export const NPM_ENV = Object.fromEntries([...inherited, ...settings]);

export async function npm(box, ...args) {
  const { code, stderr, stdout } = await box.run("npm", args, { env: NPM_ENV });
  expect(code, stderr).toBe(0);

  return stdout;
}
