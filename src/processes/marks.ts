// Environment variables by which kept finds the processes that it started, whatever became of their parents.
import { digest } from '../storage/digest.js';

/** Held by the server, the worker and the worker's own git calls. */
export const SERVICE_MARK = 'KEPT_SERVICE';

/** The environment entry of one part of a home's service, or the start of every part's. */
export function serviceMark(home: string, part = ''): string {
  return `${SERVICE_MARK}=${digest(home)}/${part}`;
}

/** The variable that a plan's agents and gates hold. It is the plan's own, so a run inside a run keeps both marks. */
export function stepMark(planFolder: string): string {
  return `KEPT_STEP_${digest(planFolder)}`;
}
