import type { ManagerState } from "../../../runtime/store/store.ts";
import { MEASURES, type Tally } from "../../../runtime/usage/tallies.ts";
import { getOwn } from "../../../shared/json.ts";
import { type Line, withTone } from "../../../shared/text.ts";
import type { Column } from "./shapes.ts";

/** Between the orders 3 and 4 of the Servers and Tools tables. */
const DROP_ORDER = 3.5;

/**
 * The column for the measure of use that the list is sorted by. Under any other sort it counts
 * calls, and it is left out until some call has been recorded.
 */
export function selectUsageColumn<T>(
  { usage }: ManagerState,
  sort: string,
  findTally: (item: T) => Tally | undefined,
): Column<T>[] {
  const sortedBy = getOwn(MEASURES, sort);
  if (!sortedBy && usage.size === 0) return [];

  const measure = sortedBy ?? MEASURES.calls;
  const cell = (item: T): Line => {
    const tally = findTally(item);
    const value = tally?.calls ? measure.measureTally(tally) : undefined;

    return value === undefined ? [withTone("dim", "-")] : measure.formatValue(value);
  };
  const size = sortedBy ? { width: 11 } : { width: 6, dropOrder: DROP_ORDER };

  return [{ title: measure.title, alignRight: true, cell, ...size }];
}
