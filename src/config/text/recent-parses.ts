const MIN_CACHED_LENGTH = 8 * 1024;
const CACHE_MS = 1000;

type Parse<T> = (text: string, path: string) => T;

/**
 * Keeps the results for the last two large texts, for a second. An edit reads its old and new text a dozen
 * times, and parsing 10 MB takes a second. A result may be shared, so it must not be changed.
 */
export function rememberRecentParses<T>(parse: Parse<T>): Parse<T> {
  let recent: { text: string; result: T }[] = [];
  let timer: NodeJS.Timeout | undefined;

  const forget = (): void => {
    recent = [];
  };

  return (text, path) => {
    // A much smaller text, such as one entry of a file, must not take that file's place in the cache.
    const isMuchSmaller = recent.some((entry) => entry.text.length > 10 * text.length);
    if (isMuchSmaller || text.length <= MIN_CACHED_LENGTH) return parse(text, path);

    const known = recent.find((entry) => entry.text === text);
    if (known) return known.result;

    // The older one goes first, since three large trees may not fit in memory.
    recent = recent.slice(0, 1);

    const result = parse(text, path);
    recent.unshift({ text, result });

    clearTimeout(timer);
    timer = setTimeout(forget, CACHE_MS).unref();

    return result;
  };
}
