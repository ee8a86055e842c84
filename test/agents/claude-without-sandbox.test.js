import { testRealCli } from './suite.js';

testRealCli('claude', ['bwrap']);
