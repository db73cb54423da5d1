export const MB = 1024 * 1024;

/** Input past one of these is refused. docs/troubleshooting.md lists them for users. */
export const LIMITS = {
  configBytes: 10 * MB,
  importBytes: 100 * MB,
  nesting: 100,
  messageBytes: 64 * MB,
  registryBytes: 10 * MB,
  tools: 20_000,
  pages: 1_000,
  argumentRules: 1_000,
  skillFiles: 512,
  skillBytes: 16 * MB,
  /** The longest string in a config. Regular expressions overflow the stack on a few million characters. */
  valueLength: MB,
  /** Linux passes at most 128 KB in one variable or argument, which may hold more than the key. */
  keyBytes: 64 * 1024,
  /** Windows passes at most 32,767 characters in one variable, or on a command line. */
  keyBytesOnWindows: 30 * 1024,
  /** How long an undo keeps a secret that is no longer in use. */
  secretUndoMs: 24 * 60 * 60 * 1000,
} as const;

/** Node fires a timer at once if its delay is longer than this. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const DAY_MS = 24 * 60 * 60 * 1000;
