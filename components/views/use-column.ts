import type { ManagerState } from "../../src/runtime/store/store.ts";
import { MEASURES, type Tally } from "../../src/runtime/usage/tallies.ts";
import { own } from "../../src/shared/json.ts";
import { toned } from "../../src/shared/text.ts";
import type { Column } from "../parts/Table.tsx";

/** Shows what the list is sorted by, if that is a measure of use, and else calls, once there are any. */
export function columnOfUse<T>(
  { usage }: ManagerState,
  sort: string,
  dropOrder: number,
  tallyOf: (item: T) => Tally | undefined,
): Column<T>[] {
  const sortedBy = own(MEASURES, sort);
  if (!sortedBy && usage.size === 0) return [];
  const { title, of, text } = sortedBy ?? MEASURES.calls;
  const cell: Column<T>["cell"] = (item) => {
    const tally = tallyOf(item);
    const value = tally?.calls ? of(tally) : undefined;
    return value === undefined ? [toned("dim", "-")] : text(value);
  };
  return [
    {
      title,
      width: sortedBy ? 11 : 6,
      alignRight: true,
      dropOrder: sortedBy ? undefined : dropOrder,
      cell,
    },
  ];
}
