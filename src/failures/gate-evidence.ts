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
  /** The heading of the test that the lines now belong to, if that test has failed. */
  private failedTest: string | undefined;
  private isVerboseGoTest = false;
  private endOfLog: RegExp | undefined;
  /** A sign of a broken environment that a failing test raised. */
  private raised: Infra | undefined;
  /** One that stands outside any test. It is forgotten if it proves to be a passing test's log. */
  private loose: Infra | undefined;
  /** The same for an error of the program's own. */
  private looseFault = false;
  private followsCrash = false;
  private isInRecap = false;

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
    if (signs.TEST_FAILED.test(line)) return this.readFailedTest(line);
    if (line) this.followsCrash = signs.NODE_CRASHED.test(line);
    // Node indents what a test raised. The rest is what the next test prints.
    if (/^\S/.test(text) && signs.NODE_TEST_FAILED.test(this.failedTest ?? ''))
      this.failedTest = undefined;
    if (this.endOfLog?.test(text)) this.endOfLog = undefined;
    if (this.readsAsStructure(line) || this.endOfLog) return false;

    const isCompileError = signs.COMPILE_ERROR.test(line);
    const infra = this.environmentSign(isCompileError ? line.replace(/'[^']*'/g, '') : line);
    const isCodeFault = signs.ASSERTION.test(line) || (isCompileError && !infra);
    const isProgramError = signs.PROGRAM_ERROR.test(line) && !this.raised;
    if (isCodeFault || (isProgramError && this.failedTest)) this.codeFault = true;
    else if (isProgramError) this.looseFault = true;
    else if (this.failedTest) this.raised ??= infra;
    else this.loose ??= infra;
    return isCodeFault || isProgramError || infra !== undefined;
  }

  /** Tells whether the test's error is to be found near this line. */
  private readFailedTest(line: string): boolean {
    // `go test -v` prints a test's output before its verdict, and so does a test file that crashes.
    const followsError = this.followsCrash || (this.isVerboseGoTest && line.startsWith('--- FAIL'));
    const isRecap = signs.NODE_RECAP.test(line);
    const isNodes = isRecap || signs.NODE_TEST_FAILED.test(line);
    if (followsError) this.raised ??= this.loose;
    // Node prints tests' logs out of step with their verdicts, so they may be any test's.
    else if (isNodes) this.looseFault = false;
    this.codeFault ||= this.looseFault || signs.ASSERTION.test(line);
    this.testFailed = true;
    this.failedTest = line;
    this.endOfLog = undefined;
    this.followsCrash = false;
    this.isInRecap ||= isRecap;
    return !isRecap && (followsError || this.isInRecap || !isNodes);
  }

  /** Follows the lines that only say where one test's output ends and another's begins. */
  private readsAsStructure(line: string): boolean {
    const log = signs.TEST_LOGS.find(({ start }) => start.test(line));
    const hasPassed = signs.TEST_PASSED.test(line);
    const endsTapBlock = line === '...' && this.failedTest?.startsWith('not ok') === true;
    this.isVerboseGoTest ||= line.startsWith('=== RUN');
    if (hasPassed) [this.loose, this.looseFault] = [undefined, false];
    if (!log && !hasPassed && !endsTapBlock) return false;
    this.failedTest = undefined;
    this.endOfLog = log?.end;
    return true;
  }

  private environmentSign(line: string): Infra | undefined {
    // pytest quotes the test's source, and marks what it raised with an E.
    if (
      signs.QUOTATION.test(line) ||
      (this.failedTest?.startsWith('___') && !line.startsWith('E '))
    )
      return undefined;
    if (reports(line, signs.BROKEN_ENVIRONMENT)) return { class: 'infra' };
    if (reports(line, signs.OUT_OF_MEMORY)) return { class: 'infra', doubt: 'killed' };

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
    if (this.codeFault || this.looseFault || this.missingScript) return { class: 'code' };
    const seen = this.raised ?? (this.testFailed ? undefined : this.loose);
    if (seen) return seen;
    const doubt: Doubt | undefined = exit === 'timeout' ? exit : signs.DOUBTS_BY_EXIT_CODE[exit];
    return doubt ? { class: 'infra', doubt } : { class: 'code' };
  }
}

/** Whether a line gives a sign as its own message, and not in a string or as part of a sentence. */
function reports(line: string, sign: RegExp): boolean {
  const message = line
    .replace(/^> /, '')
    .replace(/"[^"]*"/g, (quoted) => (/^"(?:\w+Error|\S*"$)/.test(quoted) ? quoted : '""'));
  const at = message.search(sign);
  return at === 0 || (at > 0 && /[:\]]|\berror\b|^E |^Exception /i.test(message.slice(0, at)));
}
