import assert from 'node:assert/strict';
import { test } from 'node:test';
import { subtotal } from '../src/cart.js';

test('a cart adds up price times quantity', () => {
  assert.equal(
    subtotal([
      { price: 250, quantity: 2 },
      { price: 99, quantity: 1 },
    ]),
    599,
  );
});
