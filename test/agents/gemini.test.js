import { testRealCli } from './suite.js';

testRealCli('gemini');
