export type FailClass = 'infra' | 'code' | 'quota' | 'auth';

/** Failures of the environment that a task's own change could have caused as well. */
export type Doubt = 'timeout' | 'killed' | 'missing-command';

export type GateDiagnosis = { class: 'code' } | { class: 'infra'; doubt?: Doubt };
