/** What one machine has, as it publishes it in its scan's memo. */
export interface Scan {
  host: string;
  at: number;
  probes: Record<string, Probe>;
}

export interface Probe {
  status: 'available' | 'missing' | 'broken';
  /** Only the number, since a program may print anything. */
  version?: string;
}
