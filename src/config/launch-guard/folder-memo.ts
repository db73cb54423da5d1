// A reload asks the same questions about the same folders for each server. Within one reload, each is answered once.
// A server's start never uses these answers, so it always sees the folders as they are then.

import type { Environment, Places } from "../../shared/files/places.ts";
import { realPath } from "../../shared/files/read.ts";
import { getOrCreate } from "../../shared/get-or-create.ts";

let answers: Map<string, unknown> | undefined;

export function withFolderMemo(work: () => void): void {
  const outer = answers;
  answers = new Map();

  try {
    work();
  } finally {
    answers = outer;
  }
}

export function memoizeForReload<T>(question: string, answer: () => T): T {
  return answers ? (getOrCreate(answers, question, answer) as T) : answer();
}

/** Each read of `process.env` is a call into the runtime, so code that reads all of it takes this copy. */
export const copyShellEnv = ({ env }: Places): Environment =>
  memoizeForReload("env", () => ({ ...env }));

export const resolveLinks = (path: string): string =>
  memoizeForReload(`links ${path}`, () => realPath(path));
