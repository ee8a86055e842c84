export interface Usage {
  /** With those read from a cache. */
  inputTokens: number;
  outputTokens: number;
  /** `null` where the agent reports no cost. */
  costUsd: number | null;
}

/** `undefined` if none of them is known. */
export function sumUsage(parts: (Usage | null | undefined)[]): Usage | undefined {
  const known = parts.filter((part) => part !== undefined && part !== null);
  if (known.length === 0) return undefined;
  const costs = known.flatMap(({ costUsd }) => costUsd ?? []);
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  return {
    inputTokens: sum(known.map((part) => part.inputTokens)),
    outputTokens: sum(known.map((part) => part.outputTokens)),
    costUsd: costs.length > 0 ? Math.round(sum(costs) * 1e6) / 1e6 : null,
  };
}
