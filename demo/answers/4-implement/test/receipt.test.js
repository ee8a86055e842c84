import assert from 'node:assert/strict';
import { test } from 'node:test';
import { receipt } from '../src/receipt.js';

test('a receipt has the net amount, the tax and the total', () => {
  const order = { items: [{ price: 500, quantity: 2 }], code: 'TENOFF', country: 'PT' };
  assert.deepEqual(receipt(order), ['Net €9.00', 'Tax €2.07', 'Total €11.07']);
});
