/** The first item to draw. It stays at `previous` unless the cursor would then be out of view. */
export function scrollToCursor(
  previous: number,
  count: number,
  cursor: number,
  height: number,
): number {
  const lowest = cursor - height + 1;
  const highest = Math.min(cursor, count - height);

  return Math.max(0, Math.min(Math.max(previous, lowest), highest));
}
