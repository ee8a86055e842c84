import base from '../jest.config.js';

export default {
  ...base,
  rootDir: '..',
  testMatch: ['**/*.slow.test.js'],
  testPathIgnorePatterns: ['/node_modules/'],
};
