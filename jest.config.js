export default {
  roots: ['<rootDir>/test'],
  testPathIgnorePatterns: [
    '/node_modules/',
    '<rootDir>/test/agents/',
    '<rootDir>/test/package/',
    '\\.slow\\.test\\.js$',
  ],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'esnext' } }] },
  // The source imports "./x.js" for "./x.ts".
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  globalSetup: '<rootDir>/test/support/find-temporal.js',
  setupFiles: ['<rootDir>/test/support/seed.js'],
  maxWorkers: 3,
  testTimeout: 120_000,
};
