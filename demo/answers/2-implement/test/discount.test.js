import assert from 'node:assert/strict';
import { test } from 'node:test';
import { discounted } from '../src/discount.js';

test('a discount leaves whole cents', () => {
  assert.equal(discounted(999, 'TENOFF'), 899);
  assert.equal(discounted(999, 'OTHER'), 999);
});
