// Which entries of file lists can mean the same file.
import picomatch from 'picomatch';

/** Brackets and parentheses are part of many a file's name, such as `app/(shop)/[id].tsx`. */
const WILDCARD = /\*|\{[^{}]*,/;

/** Whether an entry covers a file: by its name, as a folder above it, or as a glob. */
export function covering(entry: string): (file: string) => boolean {
  const folder = entry.replace(/\/$/, '');
  if (!WILDCARD.test(entry)) return (file) => `${file}/`.startsWith(`${folder}/`);
  const glob = folder.replace(/[[\]()?!+@]/g, '\\$&');
  return picomatch([glob, `${glob}/**`], { dot: true, basename: !glob.includes('/') });
}

/** The folders above an entry's name or its first wildcard, from the top down. */
function foldersOf(entry: string): string[] {
  const names = (entry.split(WILDCARD)[0] ?? '').split('/').slice(0, -1);
  return ['', ...names.map((_, depth) => names.slice(0, depth + 1).join('/'))];
}

/** For each task, numbers for the files that it has in common with other tasks. */
export function sharedFiles(tasks: { files: string[] }[]): number[][] {
  const owners = new Map<string, Set<number>>();
  const inside = new Map<string, string[]>();
  tasks.forEach(({ files }, position) => {
    for (const entry of files) {
      if (!owners.has(entry)) {
        owners.set(entry, new Set());
        for (const folder of foldersOf(entry)) {
          if (!inside.has(folder)) inside.set(folder, []);
          inside.get(folder)?.push(entry);
        }
      }
      owners.get(entry)?.add(position);
    }
  });

  // Whoever lists a folder or a glob also counts as listing each entry that it covers.
  const claims = new Map([...owners].map(([entry, own]) => [entry, new Set(own)]));
  for (const [entry, own] of owners) {
    const base = WILDCARD.test(entry) ? (foldersOf(entry).at(-1) ?? '') : entry.replace(/\/$/, '');
    const near = inside.get(base);
    if (!near) continue;
    const covers = covering(entry);
    for (const other of near.filter((name) => covers(name.replace(/\/$/, ''))))
      for (const position of own) claims.get(other)?.add(position);
  }

  // Files that the very same tasks list count as one.
  const groups = [...claims.values()]
    .filter((group) => group.size > 1)
    .map((group) => [...group].sort((a, b) => a - b));
  const files = tasks.map((): number[] => []);
  [...new Map(groups.map((group) => [group.join(), group])).values()].forEach((group, number) => {
    for (const position of group) files[position]?.push(number);
  });
  return files;
}
