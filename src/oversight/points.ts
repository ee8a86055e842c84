// Every judgment that kept makes, and all that may be recorded of each.

/** How a fact is reduced before it is stored. Text is only ever hashed or measured. */
export type FactKind = 'text' | 'count' | 'flag';

interface Point {
  verdicts: readonly string[];
  facts: Record<string, FactKind>;
  /** What happens next that shows it right or wrong, or else why nothing does. */
  grading: { by: string } | { whyNot: string };
}

export const POINTS = {
  'failure-class': {
    verdicts: ['infra', 'code'],
    facts: { command: 'text', output: 'text', exitCode: 'count', isInDoubt: 'flag' },
    grading: {
      by: 'The next run of the command on the same tree. If it passes, infra was right and code was wrong. Code is right if it fails for the code again.',
    },
  },
  'agent-failure-class': {
    verdicts: ['agent-quota', 'agent-auth', 'agent-offline', 'agent-crashed', 'session-unusable'],
    facts: { output: 'text', status: 'count', isCli: 'flag' },
    grading: { whyNot: 'A retry that works says nothing about why the turn before it failed.' },
  },
  'stop-gate': {
    verdicts: ['continue', 'allow', 'escalate'],
    facts: {
      lastWords: 'text',
      prompt: 'text',
      holds: 'count',
      openTasks: 'count',
      hasPromise: 'flag',
      isInRun: 'flag',
      byJudge: 'flag',
    },
    grading: { by: 'A hold was right if work followed it, and wrong if none did.' },
  },
  'review-findings': {
    verdicts: ['approved', 'blocking', 'no-verdict'],
    facts: { prompt: 'text', answer: 'text', blocking: 'count', minor: 'count' },
    grading: {
      whyNot: 'Only the same reviewer looks again, and no fact shows whether a finding was real.',
    },
  },
  'outbound-check': {
    verdicts: ['passed', 'advisory', 'acknowledged', 'held'],
    facts: { text: 'text', reasons: 'text', findings: 'count' },
    grading: { whyNot: 'kept never learns whether what it held was really a secret.' },
  },
} as const satisfies Record<string, Point>;

export type PointName = keyof typeof POINTS;
export type VerdictOf<Name extends PointName> = (typeof POINTS)[Name]['verdicts'][number];
export type FactsOf<Name extends PointName> = {
  [Key in keyof (typeof POINTS)[Name]['facts']]?: {
    text: string;
    count: number;
    flag: boolean;
  }[(typeof POINTS)[Name]['facts'][Key] & FactKind];
};
