import { flattenAddress } from "../../config/entry.ts";
import type { JsonObject } from "../../shared/json.ts";

const normalizeKey = (name: string): string => name.toLowerCase().replaceAll("_", "");

/** Gives out each field of an entry once, so that the fields which nothing has read can be reported. */
export class FieldReader {
  readonly unread: JsonObject;

  constructor(raw: JsonObject) {
    this.unread = Object.fromEntries(
      Object.entries(flattenAddress(raw)).filter(([, value]) => value !== null && value !== ""),
    );
  }

  /** The values of these names, in any letter case, with or without underscores. */
  takeAll(...names: string[]): unknown[] {
    const keys = names.flatMap((name) =>
      Object.keys(this.unread).filter((key) => normalizeKey(key) === normalizeKey(name)),
    );
    const values = keys.map((key) => this.unread[key]);

    for (const key of keys) delete this.unread[key];

    return values;
  }

  /** Marks all of these names as read, and returns the first value. */
  take(...names: string[]): unknown {
    return this.takeAll(...names)[0];
  }
}
