import assert from 'node:assert/strict';
import { test } from 'node:test';
import { taxOn } from '../src/tax.js';

test('tax follows the country', () => {
  assert.equal(taxOn(1000, 'PT'), 230);
  assert.equal(taxOn(1000, 'DE'), 190);
});
