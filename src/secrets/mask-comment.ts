// A commented-out entry may hold a secret in the string after a flag, as in `"--token", "abc"`.
// An editor comments out each line by itself, so the flag and its value may be in different comments.
import { MASK, maskText } from "./mask.ts";
import { isSecretPlace } from "./secret-names.ts";

const FLAG_AND_VALUE = /("(-[\w-]{1,64})",[\s/*]*)"(?!--)[^"]*"/g;
const FLAG_AT_END = /"(-[\w-]{1,64})",[\s/*]*$/;

/** The flag with which a comment ends, whose value may be in the next comment. */
export const findFlagAtEnd = (comment: string): string | undefined =>
  FLAG_AT_END.exec(comment)?.[1];

/** `precedingFlag` is the flag that stands just before the comment, in the file or in another comment. */
export function maskComment(comment: string, precedingFlag?: string): string {
  const prefix = precedingFlag === undefined ? "" : `"${precedingFlag}",`;

  const masked = (prefix + maskText(comment)).replace(
    FLAG_AND_VALUE,
    (whole, lead: string, flag: string) => (isSecretPlace([0], flag) ? `${lead}"${MASK}"` : whole),
  );

  return masked.slice(prefix.length);
}
