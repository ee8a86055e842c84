/** For a Node process that lives long and computes little: they trade speed for memory. */
export const FRUGAL_FLAGS = ['--max-semi-space-size=1', '--jitless'];
