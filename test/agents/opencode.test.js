import { testRealCli } from './suite.js';

testRealCli('opencode');
