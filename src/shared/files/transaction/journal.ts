// What a transaction is about to do, written down first so that a later start can finish or take it back.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type JsonObject, objectOr, parseJson } from "../../json.ts";
import { Failure } from "../../problem.ts";
import { PRIVATE_FILE } from "../write.ts";

const VERSION = 1;

/** The permissions of a file that exists, which its replacement must get. */
export interface Ownership {
  mode: number;
  uid: number;
  gid: number;
}

export interface PlannedWrite {
  /** With no link left in it. */
  path: string;
  /** The temporary file beside it. It exists from when the journal is ready until the write is applied. */
  staged: string;
  /** Hashes of the file's bytes. Null stands for no file. */
  before: string | null;
  after: string | null;
  ownership: Ownership | undefined;
  /** The file is overwritten, because a rename would separate it from its other hard links. */
  isInPlace: boolean;
  isBookkeeping: boolean;
}

export interface JournalState {
  /** The caller's own facts, which it gets back after a crash. */
  details: JsonObject;
  /** The files whose locks the transaction may hold. */
  locked: string[];
  /** The folders that it may have made, deepest first. */
  folders: string[];
  writes: PlannedWrite[];
  /** Every temporary file and copy is on disk. No write is applied before this. */
  isReady: boolean;
}

/** Each line of the file sets some fields. A line that a crash cut short is ignored. */
export class Journal {
  readonly folder: string;
  state: JournalState = { details: {}, locked: [], folders: [], writes: [], isReady: false };

  constructor(folder: string) {
    this.folder = folder;
  }

  get path(): string {
    return join(this.folder, "journal.jsonl");
  }

  /** Where the text from before or after a write is kept. */
  copyPath(write: PlannedWrite, side: "before" | "after"): string {
    return join(this.folder, `${this.state.writes.indexOf(write)}.${side}`);
  }

  static read(folder: string): Journal {
    const journal = new Journal(folder);
    const text = existsSync(journal.path) ? readFileSync(journal.path, "utf8") : "";

    for (const line of text.split("\n")) {
      const { version = VERSION, ...fields } = objectOr(parseJson(line));

      if (version !== VERSION)
        throw new Failure(
          `A newer mcp-manager left an unfinished change in ${folder}`,
          "Run the newer mcp-manager once, or update this copy.",
        );

      journal.state = { ...journal.state, ...fields };
    }

    return journal;
  }

  add(fields: Partial<JournalState>): void {
    const line = `${JSON.stringify({ version: VERSION, ...fields })}\n`;

    appendFileSync(this.path, line, { mode: PRIVATE_FILE, flush: fields.isReady === true });
    this.state = { ...this.state, ...fields };
  }
}
