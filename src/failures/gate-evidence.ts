import type { Doubt, GateDiagnosis } from './diagnosis.js';
import * as signs from './gate-signs.js';

export interface GateContext {
  /** The user's `infraPatterns`. */
  infraPatterns?: RegExp[];
  /** Where the gate ran. A script that is missing there is the code's fault. */
  worktree?: string;
}

type Infra = Extract<GateDiagnosis, { class: 'infra' }>;

/** Weighs a red gate's output, line by line, in constant memory. */
export class GateEvidence {
  private declaredInfra = false;
  private codeFault = false;
  private missingScript = false;
  private testFailed = false;
  private place: 'open' | 'failed-test' | 'test-log' = 'open';
  /** A sign of a broken environment that a failing test raised. */
  private raised: Infra | undefined;
  /** One that stands outside any test. It is forgotten if it proves to be a passing test's log. */
  private loose: Infra | undefined;

  constructor(private readonly context: GateContext = {}) {}

  /** Takes the next line, and tells whether it is evidence of any kind. */
  read(text: string): boolean {
    const line = text.trim();
    if (
      signs.DECLARES_INFRA.test(line) ||
      this.context.infraPatterns?.some((pattern) => pattern.test(line))
    ) {
      this.declaredInfra = true;
      return true;
    }
    if (signs.TEST_PASSED.test(line)) {
      this.place = 'open';
      this.loose = undefined;
      return false;
    }
    if (signs.TEST_LOG.test(line)) {
      this.place = 'test-log';
      return false;
    }
    if (signs.TEST_FAILED.test(line)) {
      this.readFailedTest(line);
      return true;
    }
    // A test's log ends with the runner's next heading; npm's own last words are never part of it.
    if (this.place === 'test-log' && !line.startsWith('npm ')) return signs.CODE_FAULT.test(line);

    const infra = signs.QUOTATION.test(line) ? undefined : this.environmentSign(line);
    // Compilers put a source position before their own troubles too, as in a failed download.
    const isCodeFault = signs.CODE_FAULT.test(line) && !(infra && /^\S+:\d+:\d+: /.test(line));
    if (isCodeFault) this.codeFault = true;
    else if (this.place === 'failed-test') this.raised ??= infra;
    else this.loose ??= infra;
    return isCodeFault || infra !== undefined;
  }

  private readFailedTest(line: string): void {
    // `go test -v` prints a test's output before its verdict.
    if (line.startsWith('--- FAIL')) this.raised ??= this.loose;
    this.codeFault ||= signs.CODE_FAULT.test(line);
    this.testFailed = true;
    this.place = 'failed-test';
  }

  private environmentSign(line: string): Infra | undefined {
    if (signs.BROKEN_ENVIRONMENT.test(line)) return { class: 'infra' };
    if (signs.OUT_OF_MEMORY.test(line)) return { class: 'infra', doubt: 'killed' };

    const program = signs.NOT_FOUND.exec(line)?.slice(1).find(Boolean);
    const script = program?.includes('/')
      ? program
      : signs.MISSING_SCRIPT.exec(line)?.slice(1).find(Boolean);
    if (script && this.isInWorktree(script)) {
      this.missingScript = true;
      return undefined;
    }
    return program || script ? { class: 'infra', doubt: 'missing-command' } : undefined;
  }

  private isInWorktree(file: string): boolean {
    if (!file.startsWith('/')) return true;
    const { worktree } = this.context;
    return worktree
      ? file.startsWith(`${worktree}/`)
      : !/^\/(?:usr|opt|s?bin|nix|snap)\//.test(file);
  }

  /** `exit` is the gate's exit code, or `timeout` if kept ended it. */
  diagnose(exit: number | 'timeout'): GateDiagnosis {
    if (this.declaredInfra) return { class: 'infra' };
    if (this.codeFault || this.missingScript) return { class: 'code' };
    const seen = this.raised ?? (this.testFailed ? undefined : this.loose);
    if (seen) return seen;
    const doubt: Doubt | undefined = exit === 'timeout' ? exit : signs.DOUBTS_BY_EXIT_CODE[exit];
    return doubt ? { class: 'infra', doubt } : { class: 'code' };
  }
}
