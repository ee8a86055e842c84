/** How the final check appears wherever a task would. */
export const FINAL_CHECK = { id: 'final', title: 'Final check' };
