import { Option, type Command } from 'commander';
import type { Strictness } from '../plan/plan.js';

export interface OrderFlags {
  serial?: boolean;
  waves?: boolean;
}

export function withOrderFlags(command: Command): Command {
  return command
    .addOption(new Option('--serial', 'one task at a time, from the top down').conflicts('waves'))
    .option('--waves', 'finish each wave before the next one starts');
}

export function orderOf({ serial, waves }: OrderFlags): Strictness | undefined {
  return serial ? 'serial' : waves ? 'waves' : undefined;
}
