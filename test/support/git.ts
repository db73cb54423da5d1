import { execFileSync } from "node:child_process";

const IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@localhost"];

/** Runs real git with the sandbox's home. It throws if git fails. */
export const runGit = (box, words, cwd = box.cwd) =>
  execFileSync("git", [...IDENTITY, ...words], { cwd, env: box.env, stdio: "pipe" });
