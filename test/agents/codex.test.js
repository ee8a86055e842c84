import { testRealCli } from './suite.js';

testRealCli('codex');
