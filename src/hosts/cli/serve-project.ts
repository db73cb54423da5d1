// Serves one client over stdio, in the project that it has open.
//
// An editor may start us in the home folder. Then its first root becomes the project, with a manager of its own.
// Wherever we were started, the projects of its other roots add their restrictions.
import { isDeepStrictEqual } from "node:util";
import { holdsHome } from "../../config/sources.ts";
import type { Manager } from "../../runtime/manager.ts";
import { realPath } from "../../shared/files/read.ts";
import { ClientFolders } from "../serve/client-folders.ts";
import { Endpoint } from "../serve/endpoint.ts";
import type { Hub } from "../serve/hub.ts";
import type { QuestionRouter } from "../serve/question-router.ts";
import { serveOverStdio } from "../serve/stdio.ts";
import type { ClientStdio } from "../serve/stdio-transport.ts";

interface Serving {
  transport: ClientStdio;
  router: QuestionRouter;
  isStateless: boolean;
  /** Opens a manager in the working folder, and closes it when the work ends. */
  withHub(work: (manager: Manager, hub: Hub) => Promise<void>): Promise<void>;
}

interface Move {
  project: string;
  endpoint: Endpoint;
  /** Resolves when the client has gone. */
  served: Promise<void>;
}

const isInNoProject = ({ places }: Manager): boolean =>
  holdsHome(realPath(places.cwd), places.home);

/** A folder stays once it has been named, because a server may still be working there. */
function addRestrictions(manager: Manager, folders: string[]): void {
  const { places } = manager;
  const known = new Set([places.cwd, ...(places.workspaceFolders ?? [])]);
  const closed = [...known].filter((folder) => folder !== places.cwd && !folders.includes(folder));

  const hasNewFolder = folders.some((folder) => !known.has(folder));
  if (!hasNewFolder && isDeepStrictEqual(closed, places.closedFolders ?? [])) return;

  places.workspaceFolders = [...new Set([...known, ...folders])];
  places.closedFolders = closed;
  manager.reload();
}

export async function serveInClientsProject({
  transport,
  router,
  isStateless,
  withHub,
}: Serving): Promise<void> {
  const foundProject = Promise.withResolvers<string>();
  const moved = Promise.withResolvers<Manager>();
  let mayMove = false;
  let current: Promise<Manager> | undefined;
  let move: Move | undefined;

  const folders = new ClientFolders(async (named) => {
    const first = await (current as Promise<Manager>);
    const project = named.find((folder) => !holdsHome(realPath(folder), first.places.home));

    if (mayMove && project) {
      mayMove = false;
      current = moved.promise;
      foundProject.resolve(project);
    }

    const manager = await (current as Promise<Manager>);

    addRestrictions(manager, [first.places.cwd, ...named]);
    manager.start("lazy");
  });

  await withHub(async (manager, hub) => {
    const endpoint = new Endpoint(hub, router);

    // Asking costs a stateless client a second request, so it is asked only when we are in no project.
    const asksForRoots =
      Boolean(router.capabilities.roots) && (!isStateless || isInNoProject(manager));
    const served = serveOverStdio(endpoint, router, transport, asksForRoots ? folders : undefined);

    current = Promise.resolve(manager);
    mayMove = isInNoProject(manager);

    // No server starts by itself in a folder that we are about to leave.
    if (!(asksForRoots && mayMove)) manager.start("lazy");

    const project = await Promise.race([served, foundProject.promise]);
    if (project) move = { project, endpoint, served };
  });

  if (!move) return;

  const { project, endpoint, served } = move;

  process.chdir(project);

  await withHub(async (manager, hub) => {
    endpoint.replaceHub(hub);
    moved.resolve(manager);
    await served;
  });
}
