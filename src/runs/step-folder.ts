import path from 'node:path';
import type { CliName } from '../agents/names.js';
import { labelIn, logOf } from '../processes/detached.js';
import { JsonFile, listFolder } from '../storage/files.js';

/** What went wrong, in words and output that never enter Temporal's history. */
export interface Evidence {
  summary: string;
  command?: string;
  /** Excerpts of the output, for a fixer and for a report. */
  long?: string;
  short?: string;
  log?: string;
}

export interface PartLabel {
  /** Whose command this is; `null` for the baseline. */
  task: number | null;
  /** Such as `set-up`, `gate` or `agent (fix)`. */
  kind: string;
  command: string;
  /** The agent CLI whose events the log holds. */
  cli?: CliName;
}

/** One activity's files. Each command that it runs is a numbered part. */
export class StepFolder {
  constructor(
    readonly path: string,
    readonly number: number,
  ) {}

  file<T>(name: string): JsonFile<T> {
    return new JsonFile(path.join(this.path, `${name}.json`));
  }

  get prompt(): string {
    return path.join(this.path, 'prompt.md');
  }

  get stopped(): JsonFile<true> {
    return this.file('stopped');
  }

  partFolder(part: number): string {
    return path.join(this.path, String(Math.trunc(part)));
  }

  /** `undefined` until the part has started. */
  label(part: number): PartLabel | undefined {
    return labelIn(this.partFolder(part)) as PartLabel | undefined;
  }

  evidence(part: number): JsonFile<Evidence> {
    return new JsonFile(path.join(this.partFolder(part), 'evidence.json'));
  }

  /** The commands that have been started, in order. */
  parts(): (PartLabel & { log: string })[] {
    const numbers = listFolder(this.path).map(Number).filter(Number.isInteger);
    return numbers
      .sort((a, b) => a - b)
      .flatMap((part) => {
        const label = this.label(part);
        return label ? { ...label, log: logOf(this.partFolder(part)) } : [];
      });
  }
}
