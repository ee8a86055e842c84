import assert from 'node:assert/strict';
import { test } from 'node:test';
import { euros } from '../src/money.js';

test('cents are shown as euros', () => {
  assert.equal(euros(1205), '€12.05');
});
