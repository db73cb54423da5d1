// A comment may hold a secret that only its surroundings give away, as in `"--token", "${TOKEN}" // "old-value"`.
// An editor comments out each line by itself, so a flag and its value may also be in different comments.
import { MASK, maskText } from "./mask.ts";
import { isSecretPlace } from "./secret-names.ts";

const FLAG_AND_VALUE = /("(-[\w-]{1,64})",[\s/*]*)"(?!--)[^"]*"/g;
const FLAG_AT_END = /"(-[\w-]{1,64})",[\s/*]*$/;

/** A key or a flag with its value, a quoted string, or a bare word. */
const COMMENT_PART =
  /"[^"]*"\s*:\s*(?:"[^"]*"|\w+)?|"-[^"]*"(?:,\s*"[^"]*")?|(?<quoted>"[^"\n]*"|(?<!\w)'[^'\n]*')|(?<word>[^\s"',;*/]+)/g;

/** Prose has few words of this length that mix letters and digits. */
const looksLikeValue = (word: string): boolean =>
  word.length >= 6 && /\d/.test(word) && /[a-z]/i.test(word);

/** The flag with which a comment ends, whose value may be in the next comment. */
export const findFlagAtEnd = (comment: string): string | undefined =>
  FLAG_AT_END.exec(comment)?.[1];

/** A value that has its own key or flag is judged by that. Any other may be an old value of the secret. */
function maskLooseValues(comment: string): string {
  return comment.replace(COMMENT_PART, (part, quoted?: string, word?: string) => {
    if (quoted) return /^"\$\{\w+\}"$/.test(quoted) ? part : `${quoted[0]}${MASK}${quoted[0]}`;

    return word && looksLikeValue(word) ? MASK : part;
  });
}

/** `followsSecret` is true for a comment just after a secret's flag or value. */
export function maskComment(comment: string, followsSecret: boolean = false): string {
  const masked = maskText(comment).replace(FLAG_AND_VALUE, (whole, lead: string, flag: string) =>
    isSecretPlace([0], flag) ? `${lead}"${MASK}"` : whole,
  );

  return followsSecret ? maskLooseValues(masked) : masked;
}
