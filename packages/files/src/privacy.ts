/** Keeps keys and bodies out of Git, and from the machine's other users. */
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';

const OPERATOR = 'operator.json';
/** The subfolders of a cluster's folder that hold keys. */
const HOMES = ['gateway', 'viewer'];
/** The subfolders that hold peers' folders. */
const PARENTS = ['peers', 'retired', 'replaced', 'change'];
/** The rest of what Venire puts there. */
const OTHER =
  /^((roster|directory|cluster|operator|status|backup)\.([\w.]+\.)?(json|new|json\.\d+)|lock|ceremony|restart|runs|cache|tasks|\.restoring-\w+)$/;

const ignorePath = (dir: string): string => join(dir, '.gitignore');

const rulesIn = (dir: string): string[] =>
  existsSync(ignorePath(dir)) ? readFileSync(ignorePath(dir), 'utf8').split(/\r?\n/) : [];

/** Use this only on a folder that holds nothing but Venire's files. An existing .gitignore is kept. */
export function makePrivate(dir: string): void {
  if (!existsSync(ignorePath(dir)))
    writeFileSync(ignorePath(dir), '# Venire keeps keys or private text here.\n*\n');
  const { mode, uid } = statSync(dir);
  // A folder that is open only to its group was made so on purpose. Only the owner may change a mode.
  if (mode & 0o007 && uid === process.getuid?.()) chmodSync(dir, mode & 0o7700);
}

/** Creates a private folder. If it exists already, it is the user's own and is left alone. */
export function makePrivateDir(dir: string): void {
  if (mkdirSync(dir, { recursive: true, mode: 0o700 })) makePrivate(dir);
}

/** Call this before an operator's key or a peer is written into the folder. */
export function makeClusterFolder(dir: string): void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  protectClusterRoot(dir);
}

/** Protects a cluster's folder that an older release made, or that was copied. */
export function makeClusterPrivate(dir: string): void {
  ifPossible(() => {
    if (existsSync(join(dir, OPERATOR)) || isDedicated(dir)) protectClusterRoot(dir);
  });
  ifPossible(() => {
    // Git and other users cannot look into a folder that is private as a whole.
    if (rulesIn(dir).includes('*') && !(statSync(dir).mode & 0o007)) return;
    for (const home of HOMES.map((name) => join(dir, name))) if (holdsKeys(home, 0)) makePrivate(home);
    for (const parent of PARENTS.map((name) => join(dir, name)).filter((path) => existsSync(path)))
      for (const name of readdirSync(parent))
        ifPossible(() => holdsKeys(join(parent, name), 2) && makePrivate(join(parent, name)));
  });
}

/** Protects a peer's folder, and the cluster's folder around it. */
export function makeHomePrivate(home: string): void {
  ifPossible(() => holdsKeys(home, 0) && isOutsideProject(home) && makePrivate(home));
  const cluster = clusterAround(home);
  if (cluster) makeClusterPrivate(cluster);
}

/** Returns nothing for a peer's folder that was moved out on its own. */
export function clusterAround(home: string): string | undefined {
  const parent = dirname(resolve(home));
  return basename(parent) === 'peers' ? dirname(parent) : undefined;
}

/** `--cluster .` puts a cluster among the user's own files, and then only the operator's key is to be ignored. */
function protectClusterRoot(dir: string): void {
  if (isDedicated(dir)) {
    makePrivate(dir);
    return;
  }
  const rules = rulesIn(dir);
  if (rules.some((rule) => ['*', OPERATOR, `/${OPERATOR}`].includes(rule))) return;
  appendFileSync(ignorePath(dir), `${rules.at(-1) ? '\n' : ''}/${OPERATOR}\n`);
}

/** The working directory, its ancestors and a Git checkout belong to the user, even while they are empty. */
const isOutsideProject = (dir: string): boolean =>
  !join(process.cwd(), sep).startsWith(join(resolve(dir), sep)) && !existsSync(join(dir, '.git'));

const isDedicated = (dir: string): boolean =>
  isOutsideProject(dir) &&
  readdirSync(dir).every((name) => [...HOMES, ...PARENTS].includes(name) || OTHER.test(name));

/** A project may have a `viewer` or a `gateway` of its own. */
const holdsKeys = (dir: string, depth: number): boolean =>
  existsSync(dir) &&
  readdirSync(dir, { withFileTypes: true }).some((entry) =>
    entry.isDirectory()
      ? depth > 0 && holdsKeys(join(dir, entry.name), depth - 1)
      : ['key.json', 'keys.json', OPERATOR].includes(entry.name),
  );

function ifPossible(write: () => void): void {
  try {
    write();
  } catch {
    // A folder that is read-only, or another user's, must still open.
  }
}
