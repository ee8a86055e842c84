import usual from '../../jest.config.js';

export default {
  ...usual,
  rootDir: '../..',
  roots: ['<rootDir>/test/agents'],
  testPathIgnorePatterns: ['/node_modules/'],
  testTimeout: 240_000,
};
