import {
  type Destination,
  formatOrigin,
  type Server,
  type Source,
} from "../../../config/server.ts";
import { findMoveRefusal } from "../../../features/edit/move.ts";
import type { Option } from "../../../shared/dialog.ts";
import { abbreviateHome } from "../../../shared/text.ts";

/** The files that the server could move to. One that can't take it has the reason. */
export function selectMoveOptions(
  server: Server,
  destinations: { value: Destination; label: string }[],
  targets: Record<Destination, Source>,
): Option[] {
  return destinations
    .filter(({ value }) => targets[value].path !== server.origin.source.path)
    .map((option) => ({
      ...option,
      unavailable: findMoveRefusal(server, targets[option.value])?.[0],
    }));
}

export const selectMoveIntroduction = ({ origin }: Server, home: string): string =>
  `It is in ${abbreviateHome(formatOrigin(origin), home)}. Any secret in its entry becomes a stored key.`;
